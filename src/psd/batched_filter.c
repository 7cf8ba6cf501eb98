#include "src/psd/batched_filter.h"

#include "src/product/general.h"
#include "src/psd/design.h"

#include <math.h>

/* Copies of this many bytes fill any device, so a larger crowd goes in parts. */
static const size_t ENOUGH_BYTES = (size_t)64 << 20;

/* f32 cannot be relied on to reach an error below this part of the norm. */
static const double SINGLE_LIMIT = 2e-6;

unsigned ek_filter_efforts(const ekiln_psd *plan)
{
    return plan->stream.profile->has_f64 ? 3 : 2;
}

static size_t padded(size_t order)
{
    return (order + KG_STRIP - 1) / KG_STRIP * KG_STRIP;
}

size_t ek_filter_matrix_bytes(const ekiln_psd *plan)
{
    const double allowed = fmin((double)ENOUGH_BYTES, (double)plan->options.memory_limit / 16);
    double most = 0;
    for (size_t i = 0; i < plan->members.class_count; i++) {
        const ek_class *class = &plan->members.classes[i];
        const double one = pow((double)padded(class->order), 2) * sizeof(double);
        if (class->route == EK_BY_FILTER)
            most = fmax(most, fmax(one, fmin(allowed, (double)class->count * one /
                                                          (ek_plan_holds_f64(plan) ? 1 : 2))));
    }
    return (size_t)most;
}

/* A strip is at least KG_STRIP x KG_STRIP floats. */
static size_t terms_bytes(const ekiln_psd *plan, size_t terms)
{
    return ek_filter_matrix_bytes(plan) / sizeof(float[KG_STRIP][KG_STRIP]) * terms *
           sizeof(double);
}

size_t ek_filter_other_bytes(const ekiln_psd *plan)
{
    return terms_bytes(plan, KG_SURVEY_TERMS + KG_STRIP_TERMS);
}

static ek_design design_for(const ekiln_psd *plan, const ekiln_psd_tolerance *tolerance,
                            size_t order, unsigned effort)
{
    /* Half of a Gaussian matrix is positive. An atol in the caller's units tells nothing yet. */
    const double atol = tolerance->atol == EKILN_DEFAULT_ATOL ? ek_plan_default_atol(plan) : 0;
    const double bound = tolerance->rtol == 0 && tolerance->atol > 0
                             ? SINGLE_LIMIT
                             : fmax(tolerance->rtol * sqrt(0.5), atol);
    const bool f64 = plan->stream.profile->has_f64 && (effort == 2 || bound < SINGLE_LIMIT);
    ek_node spread = {.spread = fmin(1, 1.6 / sqrt((double)order)), .count = (double)order};
    ek_density density;
    ek_density_fill(&density, &(ek_spectrum){.nodes = &spread, .node_count = 1}, order, 1, 1);
    for (size_t bin = 0; bin < EK_BINS && effort > 0; bin++)
        density.hidden[bin] = fmin((double)order, exp2(2.0 * (double)bin / EK_BINS_PER_OCTAVE));
    return ek_design_filter(&density, f64 ? KG_DOUBLE : KG_SINGLE,
                            fmin(bound, 0.01) / (double[]){4, 30, 3000}[effort], 0);
}

typedef struct copies {
    ek_stream *stream;
    bool f64;
    size_t order, count;
} copies;

static ek_matrix stack_in(const copies *c, cl_mem memory)
{
    return (ek_matrix){memory, 0, c->order, 1, c->order * c->order};
}

/* out = weight * a * b + shift * I */
static void multiply(const copies *c, double weight, ek_matrix a, ek_matrix b, double shift,
                     ek_matrix out)
{
    const size_t n = c->order;
    ek_multiply_general(c->stream, &(ek_gemm){c->f64, n, n, n, c->count, a, b, out, weight});
    if (shift != 0)
        EK_LAUNCH(c->stream, kg_shift_diagonals, &(kg_members_spec){.f64 = c->f64}, c->count,
                  ek_uint(n), ek_mem(out.memory), ek_real(c->f64, shift));
}

static void filter_part(ekiln_psd *plan, const ek_request *run, const ek_crowd *crowd,
                        const ek_design *design)
{
    ek_stream *stream = &plan->stream;
    const copies c = {stream, design->storage == KG_DOUBLE, padded(crowd->order), crowd->count};
    const size_t strips = c.count * c.order / KG_STRIP;
    const kg_members_spec spec = ek_members_spec(plan, c.f64);
    const kg_members_spec widest = ek_members_spec(plan, spec.element_f64);
    ek_matrix m[EK_PSD_MATRICES];
    for (size_t i = 0; i < EK_PSD_MATRICES; i++)
        m[i] = stack_in(&c, ek_reserve(stream, &plan->matrices[i], ek_filter_matrix_bytes(plan)));
    const ek_arg surveys =
        ek_mem(ek_reserve(stream, &plan->surveys, terms_bytes(plan, KG_SURVEY_TERMS)));
    const ek_arg sums =
        ek_mem(ek_reserve(stream, &plan->strips, terms_bytes(plan, KG_STRIP_TERMS)));
    EK_LAUNCH_ON_CROWD(plan, run, crowd, kg_survey, &widest, c.count, surveys);
    EK_LAUNCH_ON_CROWD(plan, run, crowd, kg_gather, &spec, strips, ek_uint(c.order), surveys,
                       ek_mem(m[0].memory));

    /* Completing the square leaves each product with no other matrix to add. */
    ek_matrix x = m[0];
    for (unsigned i = 0; i < design->depth; i++) {
        const ek_stage *stage = &design->stages[i];
        const double shift = stage->cubic / stage->quintic / 2;
        const ek_matrix square = m[1 + i % 2];
        multiply(&c, 1, ek_transposed(x), x, shift, square);
        multiply(&c, stage->quintic, ek_transposed(square), square,
                 stage->linear - stage->quintic * shift * shift, m[3]);
        multiply(&c, 1, x, m[3], 0, square);
        x = square;
    }
    const ek_matrix again = m[1 + design->depth % 2];
    multiply(&c, 1, ek_transposed(x), m[0], 0, m[3]);
    multiply(&c, 1, x, m[3], 0, again);

    EK_LAUNCH(stream, kg_inspect, &(kg_members_spec){.f64 = c.f64}, strips, ek_uint(c.order),
              ek_mem(m[0].memory), ek_mem(x.memory), ek_mem(m[3].memory), ek_mem(again.memory),
              sums);
    const double excess = (double)c.order * (design->stages[design->depth - 1].ripple +
                                             ek_rung_noise(design->storage, design->depth));
    EK_LAUNCH_ON_CROWD(plan, run, crowd, kg_deliver, &spec, strips, ek_uint(c.order), surveys, sums,
                       ek_mem(m[3].memory),
                       ek_real(false, ek_design_can_prove(design) ? 0.5 - excess : -1));
}

void ek_filter_crowd(ekiln_psd *plan, const ek_request *run, const ek_crowd *all, unsigned effort,
                     ekiln_psd_report *method)
{
    const ek_design design = design_for(plan, &run->tolerance, all->order, effort);
    const size_t n = padded(all->order);
    const size_t room =
        ek_filter_matrix_bytes(plan) / (n * n * ek_real_bytes(design.storage == KG_DOUBLE));
    for (size_t done = 0; done < all->count; done += room)
        filter_part(plan, run,
                    &(ek_crowd){all->order, all->table, all->first + done,
                                all->count - done < room ? all->count - done : room},
                    &design);
    method->precision = ek_precision_of(design.storage);
    method->engine = EKILN_ENGINE_TILED;
    method->stages = design.depth;
    method->products += (3 * design.depth + 2) * (uint32_t)all->count;
    method->attempts++;
}
