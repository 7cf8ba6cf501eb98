#include "src/ops/psd/batched_filter.h"

#include "src/blas/engine.h"
#include "src/blas/general.h"
#include "src/spectral/design.h"

#include <math.h>

/* Copies of this many bytes fill any device, so a larger crowd goes in parts. */
static const size_t ENOUGH_BYTES = (size_t)64 << 20;

/* f32 cannot be relied on to reach an error below this part of the norm. */
static const double SINGLE_LIMIT = 2e-6;

unsigned ek_filter_efforts(const ekiln_psd *plan)
{
    return plan->stream.profile->has_f64 && plan->options.precision == EKILN_PRECISION_AUTO ? 3 : 2;
}

size_t ek_filter_matrix_bytes(const ekiln_psd *plan)
{
    const double allowed = fmin((double)ENOUGH_BYTES, (double)plan->options.memory_limit / 16);
    double most = 0;
    for (size_t i = 0; i < plan->members.class_count; i++) {
        const ek_class *class = &plan->members.classes[i];
        const double one = pow((double)kg_padded(class->order), 2) * sizeof(double);
        if (class->route == EK_BY_FILTER)
            most = fmax(most, fmax(one, fmin(allowed, (double)class->count * one /
                                                          (ek_plan_holds_f64(plan) ? 1 : 2))));
    }
    return (size_t)most;
}

/* A strip is at least a block wide. */
static size_t terms_bytes(const ekiln_psd *plan, size_t terms)
{
    return ek_filter_matrix_bytes(plan) / sizeof(float[KG_STRIP][KG_BLOCK]) * terms *
           sizeof(double);
}

size_t ek_filter_other_bytes(const ekiln_psd *plan)
{
    return terms_bytes(plan, KG_SURVEY_TERMS + KG_STRIP_TERMS);
}

/* CLBlast takes no batches. */
static ek_method method_for(ekiln_psd *plan, kg_storage storage)
{
    const ek_method best =
        ek_method_proven(&plan->stream, plan->options.engine, EK_MIDDLE_ORDER, storage);
    return best == EK_CLBLAST ? EK_TILED : best;
}

static kg_storage storage_for(ekiln_psd *plan, bool f64)
{
    if (plan->options.precision != EKILN_PRECISION_AUTO)
        return (kg_storage)(plan->options.precision - EKILN_PRECISION_HALF);
    const ek_method expected =
        ek_method_expected(plan->stream.context, plan->options.engine, EK_MIDDLE_ORDER, KG_SPLIT);
    return f64 ? KG_DOUBLE
           : ek_uses_matrix_units(expected) && ek_uses_matrix_units(method_for(plan, KG_SPLIT))
               ? KG_SPLIT
               : KG_SINGLE;
}

/* Designing takes as long as several stages, so a class keeps its last filter. */
static const ek_design *design_for(ekiln_psd *plan, const ekiln_psd_tolerance *tolerance,
                                   ek_class *class, unsigned effort)
{
    /* Half of a Gaussian matrix is positive. An atol in the caller's units tells nothing yet. */
    const double atol = tolerance->atol == EKILN_DEFAULT_ATOL ? ek_plan_default_atol(plan) : 0;
    const double bound = tolerance->rtol == 0 && tolerance->atol > 0
                             ? SINGLE_LIMIT
                             : fmax(tolerance->rtol * sqrt(0.5), atol);
    const bool f64 = plan->stream.profile->has_f64 && (effort == 2 || bound < SINGLE_LIMIT);
    const double target = fmin(bound, 0.01) / (double[]){2, 30, 3000}[effort];
    const kg_storage storage = storage_for(plan, f64);
    if (class->design.depth > 0 && class->design.storage == storage && class->target == target)
        return &class->design;

    const double order = (double)class->order;
    ek_node spread = {.spread = fmin(1, 1.6 / sqrt(order)), .count = order};
    ek_density density;
    ek_density_fill(&density, &(ek_spectrum){.nodes = &spread, .node_count = 1}, class->order, 1,
                    1);
    /* Some matrix of a crowd will have an eigenvalue just where it does most harm. */
    for (size_t bin = 0; bin < EK_BINS; bin++)
        density.hidden[bin] =
            effort == 0 ? 1 : fmin(order, exp2(2.0 * (double)bin / EK_BINS_PER_OCTAVE));
    class->target = target;
    class->design = ek_design_filter(&density, storage, target, 0);
    return &class->design;
}

/* Returns the sign of `x`. It and the three spare matrices hold `scale` times their entries. */
static cl_mem run_stages(ekiln_psd *plan, const ek_design *design, size_t count, cl_mem x,
                         const ek_matrix spare[3], double scale)
{
    const ek_method method = method_for(plan, design->storage);
    for (unsigned i = 0; i < design->depth; i++) {
        const ek_stage *stage = &design->stages[i];
        if (i > 0)
            ek_stream_pace(&plan->stream, 0);
        cl_mem square = spare[i % 2].memory;
        cl_mem factor = spare[2].memory;
        const ek_product products[] = {
            {method, design->storage, x, x, x, square, 1 / scale, 0, 0, count},
            {method, design->storage, square, square, square, factor, stage->quintic / scale,
             stage->cubic, 0, count},
            {method, design->storage, factor, x, x, square, 1 / scale, stage->linear, 0, count}};
        for (size_t k = 0; k < 3; k++)
            ek_multiply(&plan->multiplier, &products[k]);
        x = square;
    }
    return x;
}

/* Returns the dense sign of m[0], which is in m[1] or m[2]. */
static ek_matrix find_signs(ekiln_psd *plan, const ek_design *design, size_t count,
                            const ek_matrix m[EK_PSD_MATRICES])
{
    const size_t last = 2 - design->depth % 2;
    if (design->storage != KG_SPLIT) {
        run_stages(plan, design, count, m[0].memory, m + 1, 1);
        return m[last];
    }
    const kg_restack_spec spec = {KG_SPLIT};
    const size_t n = m->down;
    const double scale = ek_scale_for(design->stages->linear);
    EK_LAUNCH(&plan->stream, kg_restack, &spec, count * n / KG_STRIP, ek_uint(n),
              ek_mem(m[0].memory), ek_mem(m[2].memory), ek_uint(true), ek_real(false, scale));
    cl_mem sign = run_stages(plan, design, count, m[2].memory, m + 1, scale);
    EK_LAUNCH(&plan->stream, kg_restack, &spec, count * n / KG_STRIP, ek_uint(n),
              ek_mem(m[3 - last].memory), ek_mem(sign), ek_uint(false), ek_real(false, 1 / scale));
    return m[3 - last];
}

static void filter_part(ekiln_psd *plan, const ek_request *run, const ek_crowd *crowd,
                        const ek_design *design)
{
    ek_stream *stream = &plan->stream;
    const bool f64 = design->storage == KG_DOUBLE;
    const size_t n = kg_padded(crowd->order);
    const size_t strips = crowd->count * n / KG_STRIP;
    const kg_members_spec spec = ek_members_spec(plan, f64);
    const kg_members_spec widest = ek_members_spec(plan, spec.element_f64);
    ek_matrix m[EK_PSD_MATRICES];
    for (size_t i = 0; i < EK_PSD_MATRICES; i++)
        m[i] = (ek_matrix){ek_reserve(stream, &plan->matrices[i], ek_filter_matrix_bytes(plan)), 0,
                           n, 1, n * n};
    const ek_arg surveys =
        ek_mem(ek_reserve(stream, &plan->surveys, terms_bytes(plan, KG_SURVEY_TERMS)));
    const ek_arg sums =
        ek_mem(ek_reserve(stream, &plan->strips, terms_bytes(plan, KG_STRIP_TERMS)));
    EK_LAUNCH_ON_CROWD(plan, run, crowd, kg_survey, &widest, crowd->count, surveys);
    EK_LAUNCH_ON_CROWD(plan, run, crowd, kg_gather, &spec, strips, ek_uint(n), surveys,
                       ek_mem(m[0].memory));
    const ek_matrix x = find_signs(plan, design, crowd->count, m);

    /* The filter's products assume that their factors commute. These two do not, and so can test
     * it. */
    const ek_matrix again = m[x.memory == m[1].memory ? 2 : 1];
    ek_multiply_general(
        stream, &(ek_gemm){f64, n, n, crowd->order, crowd->count, ek_transposed(x), m[0], m[3], 1});
    ek_multiply_general(stream, &(ek_gemm){f64, n, n, crowd->order, crowd->count, ek_transposed(x),
                                           m[3], again, 1});
    EK_LAUNCH(stream, kg_inspect, &(kg_members_spec){.f64 = f64}, strips, ek_uint(n),
              ek_mem(m[0].memory), ek_mem(x.memory), ek_mem(m[3].memory), ek_mem(again.memory),
              sums);
    const double excess = (double)crowd->order * (design->stages[design->depth - 1].ripple +
                                                  ek_rung_noise(design->storage, design->depth));
    EK_LAUNCH_ON_CROWD(plan, run, crowd, kg_deliver, &spec, strips, ek_uint(n), surveys, sums,
                       ek_mem(m[3].memory),
                       ek_real(false, ek_design_can_prove(design) ? 0.5 - excess : -1));
}

void ek_filter_crowd(ekiln_psd *plan, const ek_request *run, ek_class *class, const ek_crowd *all,
                     unsigned effort, ekiln_psd_report *method)
{
    const ek_design *design = design_for(plan, &run->tolerance, class, effort);
    const size_t n = kg_padded(all->order);
    const size_t room =
        ek_filter_matrix_bytes(plan) / (n * n * ek_real_bytes(design->storage == KG_DOUBLE));
    ek_multiplier_resize(&plan->multiplier, all->order);
    for (size_t done = 0; done < all->count; done += room) {
        const ek_crowd part = {all->order, all->table, all->first + done,
                               all->count - done < room ? all->count - done : room};
        if (done > 0)
            ek_stream_pace(&plan->stream, 0);
        do
            filter_part(plan, run, &part, design);
        while (ek_stream_refit(&plan->stream, plan->stream.status));
    }
    method->precision = ek_precision_of(design->storage);
    method->engine = ek_method_engine(method_for(plan, design->storage));
    method->stages = design->depth;
    method->products += (3 * design->depth + 2) * (uint32_t)all->count;
    method->attempts++;
}
