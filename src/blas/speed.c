#include "src/blas/speed.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const TOPICS[KG_LOOPS] = {"clblast megaflops", "fma megaflops", "mma megaflops",
                                             "wgmma megaflops"};

double ek_guessed_speed(const kg_profile *profile, kg_loop loop, kg_format format)
{
    const kg_costs *costs = profile->costs;
    const int products = format.storage == KG_SPLIT && loop >= KG_MMA ? 3 : 1;
    /* Where f64 is slow, every loop waits for the same few FMAs. Matrix units take f32 as f64. */
    const bool is_slow = profile->f64_slowdown > 2 &&
                         (format.type == KG_F64 || (format.type == KG_F32 && loop == KG_MMA));
    return profile->compute_units / (products / costs->speeds[loop][format.type] +
                                     (is_slow ? profile->f64_slowdown / costs->peak : 0));
}

void ek_name_filter_choice(char name[EK_TUNING_WORDS], kg_format format, const char *topic)
{
    snprintf(name, EK_TUNING_WORDS, "filter %s %s %s", KG_TYPE_FACTS[kg_sum_type(format.type)].name,
             ekiln_precision_name(ek_precision_of(format)), topic);
}

double ek_speed(const ekiln_context *context, kg_loop loop, kg_format format)
{
    char name[EK_TUNING_WORDS], value[EK_TUNING_WORDS] = "";
    if (ek_is_tuned(&context->tuning)) {
        ek_name_filter_choice(name, format, TOPICS[loop]);
        ek_tuning_get(&context->tuning, name, value);
    }
    const long long megaflops = strtoll(value, NULL, 10);
    return megaflops > 0 ? 1e6 * (double)megaflops
                         : ek_guessed_speed(&context->device.profile, loop, format);
}

void ek_tune_speed(ek_tuning *tuning, kg_loop loop, kg_format format, double speed)
{
    char name[EK_TUNING_WORDS], value[EK_TUNING_WORDS];
    ek_name_filter_choice(name, format, TOPICS[loop]);
    snprintf(value, sizeof value, "%.0f", speed / 1e6);
    ek_tuning_set(tuning, name, speed > 0 ? value : NULL);
}
