/* Showing the source of a manifest's kernels. */
#include "kernelgen/core/quirks.h"
#include "kernelgen/vendor/lanes.h"
#include "kernelgen/vendor/profiles.h"
#include "src/base/arguments.h"
#include "src/cache/pack.h"
#include "src/jobs/sweep.h"
#include "src/runtime/lane_test.h"
#include "src/runtime/stored_tuning.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Different specs may give the same program, which is shown once. */
static ekiln_status show_all(const ek_trace *trace, ek_key *keys, ekiln_kernel_callback *callback,
                             void *user)
{
    for (size_t i = 0; i < trace->count; i++) {
        kg_source source = {0};
        kg_generate(&source, trace->calls[i].generator, &trace->context.device.profile,
                    trace->calls[i].spec);
        if (source.failed) {
            kg_source_free(&source);
            return EK_FAIL_HOST_MEMORY();
        }
        keys[i] = ek_context_key(&trace->context, source.text, source.options);
        size_t first = 0;
        while (memcmp(&keys[first], &keys[i], sizeof *keys) != 0)
            first++;
        if (first == i)
            callback(user, &(ekiln_kernel_info){sizeof(ekiln_kernel_info), source.name, source.text,
                                                source.options, source.group_size});
        kg_source_free(&source);
    }
    return EKILN_OK;
}

static ekiln_status show_kernels(const ek_device *device, const ek_tuning *tunings,
                                 size_t tuning_count, const ekiln_pack *jobs,
                                 ekiln_kernel_callback *callback, void *user)
{
    EK_TRY(ek_check_present(jobs, "jobs"));
    if (!callback)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "`callback` is NULL");
    ek_trace *trace = ek_trace_create(device);
    ek_key *keys = calloc(EK_MOST_KERNELS, sizeof *keys);
    ekiln_status status = trace && keys ? EKILN_OK : EK_FAIL_HOST_MEMORY();
    for (size_t i = 0; i < jobs->manifest.count && status == EKILN_OK; i++)
        status = ek_sweep_tuned(trace, &jobs->manifest.jobs[i], tunings, tuning_count);
    if (status == EKILN_OK && ek_tests_lanes(&device->profile))
        status = ek_trace_note(trace, &(ek_call){kg_lane_test, "", 1, .args = &(ek_arg){0}});
    if (status == EKILN_OK)
        status = show_all(trace, keys, callback, user);
    free(keys);
    ek_trace_destroy(trace);
    return status;
}

const char *ekiln_profile_name(size_t index)
{
    const kg_profile *named = KG_PROFILES;
    while (named->name && index-- > 0)
        named++;
    return named->name;
}

ekiln_status ekiln_kernels_for_context(const ekiln_context *context, const ekiln_pack *jobs,
                                       ekiln_kernel_callback *callback, void *user)
{
    EK_TRY(ek_check_present(context, "context"));
    ek_tuning tunings[EK_PREBUILT_TUNINGS];
    const size_t tuning_count = ek_tunings_to_prebuild(context, tunings);
    const ek_device device = ek_device_as_limited(context);
    return show_kernels(&device, tunings, tuning_count, jobs, callback, user);
}

ekiln_status ekiln_kernels_for_profile(const char *profile, const ekiln_pack *jobs,
                                       ekiln_kernel_callback *callback, void *user)
{
    EK_TRY(ek_check_present(profile, "profile"));
    const kg_profile *found = kg_profile_named(profile);
    if (found) {
        ek_device device = {{.has_f64 = found->has_f64}, *found};
        snprintf(device.info.name, sizeof device.info.name, "%s", profile);
        return show_kernels(&device, &(ek_tuning){0}, 1, jobs, callback, user);
    }
    ek_explain("there is no profile \"%.100s\": the profiles are", profile);
    for (const kg_profile *named = KG_PROFILES; named->name; named++)
        ek_explain("%s %s%s", ekiln_last_error(), named->name, named[1].name ? "," : "");
    return EKILN_INVALID_ARGUMENT;
}
