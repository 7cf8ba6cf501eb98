#include "src/ops/polar/enqueued.h"

#include "kernelgen/spectral/jacobi_polar.h"
#include "src/runtime/kernel.h"

_Static_assert(sizeof(ek_polar_errors) == KG_POLAR_ERRORS * sizeof(double),
               "errors are read in place");

static kg_polar_spec tiny_spec(const ekiln_polar *plan)
{
    return (kg_polar_spec){plan->polar.type, (unsigned)plan->options.rows,
                           (unsigned)plan->options.columns};
}

bool ek_polar_is_tiny(const ekiln_polar *plan)
{
    const kg_polar_spec spec = tiny_spec(plan);
    return plan->first == EKILN_POLAR_JACOBI &&
           kg_polar_matrices_per_group(plan->base.stream.profile, &spec) > 0;
}

uint64_t ek_polar_error_bytes(const ekiln_polar *plan)
{
    return plan->options.batch * KG_POLAR_ERRORS * kg_bytes(plan->polar.type);
}

static void launch_tiny(ekiln_polar *plan, const ekiln_launch *launch, const ek_matrix *arrays,
                        const ekiln_view *statuses, cl_mem errors)
{
    ek_stream *stream = &plan->base.stream;
    const kg_polar_spec spec = tiny_spec(plan);
    const kg_jacobi_spec team = kg_polar_team(&spec);
    const size_t limit = ek_jacobi_launch_limit(stream->profile, &team);
    const size_t each = kg_polar_matrices_per_group(stream->profile, &spec);
    stream->pace = (ek_pace){launch, "sweep", 0, 1};
    for (size_t first = 0; first < launch->batch; first += limit) {
        const size_t count = kg_least(launch->batch - first, limit);
        ek_stream_pace(stream, (double)first / (double)launch->batch);
        EK_LAUNCH(stream, kg_jacobi_polar, &spec, kg_pieces(count, each), ek_uint(count),
                  EK_MATRIX_ARGS(ek_item(arrays[EK_INPUT], first)),
                  EK_MATRIX_ARGS(ek_item(arrays[EK_POLAR_U], first)),
                  EK_MATRIX_ARGS(ek_item(arrays[EK_POLAR_H], first)), ek_mem(statuses->buffer),
                  ek_ulong(statuses->offset + first * statuses->stride), ek_ulong(statuses->stride),
                  ek_mem(errors), ek_uint(first), ek_real(spec.type, plan->tolerance),
                  ek_uint(plan->options.rotation));
    }
}

static void launch_steps(ekiln_polar *plan, const ekiln_launch *launch, const ek_matrix *arrays,
                         const ekiln_view *statuses)
{
    ek_stream *stream = &plan->base.stream;
    const ek_matrix a = ek_upright(arrays[EK_INPUT]), u = ek_upright(arrays[EK_POLAR_U]);
    ek_find_norms(stream, &plan->input_norms, &a, 0, statuses);
    stream->status =
        ek_polar_steps(&plan->polar, &a, &u, &plan->input_norms, plan->options.steps, launch);
}

static ekiln_status launch_all(ekiln_polar *plan, const ekiln_launch *launch,
                               const ek_matrix *arrays, const ekiln_view *statuses, cl_mem errors)
{
    ek_stream *stream = &plan->base.stream;
    ek_polar_reset_report(plan);
    if (launch->batch == 0)
        return stream->status;
    do {
        if (plan->options.steps)
            launch_steps(plan, launch, arrays, statuses);
        else
            launch_tiny(plan, launch, arrays, statuses, errors);
    } while (ek_stream_refit(stream, stream->status));
    return stream->status;
}

ekiln_status ek_polar_enqueue(void *plan, const ekiln_launch *launch, const ek_matrix *arrays,
                              const ekiln_view *statuses)
{
    return launch_all(plan, launch, arrays, statuses, NULL);
}

ekiln_status ek_polar_enqueue_and_read(ekiln_polar *plan, const ekiln_launch *launch,
                                       const ek_matrix *arrays)
{
    ek_stream *stream = &plan->base.stream;
    const size_t batch = launch->batch;
    const ekiln_view statuses = ek_device_statuses(&plan->base);
    cl_mem errors = plan->options.steps
                        ? NULL
                        : ek_reserve(stream, &plan->device_errors, ek_polar_error_bytes(plan));
    EK_TRY(launch_all(plan, launch, arrays, &statuses, errors));
    EK_TRY(ek_read(stream, statuses.buffer, batch * sizeof(cl_int), plan->base.statuses));
    return plan->options.steps ? EKILN_OK
                               : ek_read_reals(stream, errors, plan->polar.type,
                                               KG_POLAR_ERRORS * batch, (double *)plan->errors);
}
