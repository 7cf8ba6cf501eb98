#include "src/ops/psd/filter.h"

#include "src/ops/psd/shortcut.h"

#include <math.h>

/* The mean eigenvalues of each stage's X^2 and X^4, and of G, as the sketch predicts them. Any
 * shift gives the same filter, and these leave the least to round. */
typedef struct means {
    double square[EK_MAX_DEPTH];
    double fourth[EK_MAX_DEPTH];
    double magnitude;
} means;

static means predict_means(const ekiln_psd *plan, const ek_design *design)
{
    means mean = {0};
    for (size_t i = 0; i < plan->spectrum.node_count; i++) {
        const ek_node *node = &plan->spectrum.nodes[i];
        const double share = node->count / (double)plan->order;
        double x = fmin(1, fabs(node->value) / design->radius);
        mean.magnitude += share * x * design->radius;
        for (unsigned stage = 0; stage < design->depth; stage++) {
            mean.square[stage] += share * x * x;
            mean.fourth[stage] += share * x * x * x * x;
            x = ek_stage_apply(&design->stages[stage], x);
        }
    }
    return mean;
}

/* Stores weight * a * b + b_weight * b - out->shift I, leaving out the shifts of a and b. */
static void multiply(ekiln_psd *plan, double weight, const ek_packed *a, const ek_packed *b,
                     double b_weight, const ek_packed *out)
{
    ek_multiply(&plan->multiplier,
                &(ek_product){ek_plan_method(plan, out->storage), out->storage, a->memory,
                              b->memory, b->memory, out->memory,
                              weight * (out->scale / a->scale) / b->scale,
                              b_weight * out->scale / b->scale, -out->shift * out->scale});
}

ekiln_status ek_filter(ekiln_psd *plan, const ek_problem *problem, const ek_design *design,
                       ek_filtered *filtered)
{
    const kg_storage storage = design->storage;
    const means mean = predict_means(plan, design);
    cl_mem spare[3];
    for (size_t i = 0; i < 3; i++)
        spare[i] = ek_plan_matrix(plan, i + 1, storage);

    ek_packed x = filtered->matrix;
    x.scale *= design->radius;
    bool finished = false;
    for (unsigned i = 0; i < design->depth && !finished; i++) {
        EK_TRY(ek_progress(plan, problem, "filter", 0.15 + 0.75 * i / design->depth));
        const ek_stage *stage = &design->stages[i];
        const double t = mean.square[i];
        const double u = stage->quintic * (mean.fourth[i] - t * t);
        const ek_packed square = {spare[i % 2], storage, ek_scale_for(3), t};
        const ek_packed factor = {spare[2], storage, ek_scale_for(stage->linear), u};
        const ek_packed next = {square.memory, storage, ek_scale_for(1), 0};
        multiply(plan, 1, &x, &x, 0, &square);
        multiply(plan, stage->quintic, &square, &square, stage->cubic + 2 * stage->quintic * t,
                 &factor);
        multiply(plan, 1, &factor, &x, stage->linear + t * (stage->cubic + t * stage->quintic) + u,
                 &next);
        x = next;
        filtered->stages = i + 1;
        if (i + 1 == design->shortcut.depth)
            EK_TRY(ek_take_shortcut(plan, problem, &design->shortcut, &x,
                                    (cl_mem[]){spare[1 - i % 2], spare[2]}, &finished));
    }
    filtered->sign = x;
    filtered->magnitude =
        (ek_packed){spare[2], storage, ek_scale_for(design->radius), mean.magnitude};
    filtered->sign.on_matrix_units = filtered->magnitude.on_matrix_units =
        filtered->matrix.on_matrix_units;
    multiply(plan, 1, &filtered->matrix, &x, 0, &filtered->magnitude);
    return plan->stream.status;
}
