#include "src/psd/staging.h"

#include "src/runtime/view.h"

#include <math.h>
#include <stdlib.h>

static bool is_read(const ek_operand *a, size_t row, size_t col)
{
    return a->upper ? col >= row : col <= row;
}

static void narrow(ek_problem *problem, const double *a, size_t leading, float *out)
{
    const size_t order = problem->b.order;
    double largest = fabs(problem->tolerance.min_eigenvalue);
    for (size_t i = 0; i < order; i++)
        for (size_t j = 0; j < order; j++)
            if (is_read(&problem->b, i, j) && isfinite(a[i * leading + j]))
                largest = fmax(largest, fabs(a[i * leading + j]));
    problem->caller_exponent = largest > 0 ? -ilogb(largest) : 0;

    double squares = 0;
    for (size_t i = 0; i < order; i++)
        for (size_t j = 0; j < order; j++) {
            const double scaled = is_read(&problem->b, i, j)
                                      ? ldexp(a[i * leading + j], problem->caller_exponent)
                                      : 0;
            out[i * order + j] = (float)scaled;
            squares += (i == j ? 1 : 2) * pow(scaled - out[i * order + j], 2);
        }
    problem->input_error = sqrt(squares);
}

ekiln_status ek_stage_in(ekiln_psd *plan, ek_problem *problem, const void *a, size_t leading)
{
    ek_stream *stream = &plan->stream;
    const ek_shape shape = ek_operand_shape(&problem->b);
    problem->result = ek_reserve_like(stream, &plan->staging, &problem->b);
    problem->b.view = problem->result;
    EK_TRY(stream->status);
    if (!ek_plan_narrows(plan)) {
        ek_view_upload(stream, &problem->result, &shape, a, leading);
        return stream->status;
    }
    const size_t bytes = shape.length * shape.length * sizeof(float);
    float *narrowed = malloc(bytes);
    if (!narrowed)
        return EK_FAIL_HOST_MEMORY();
    narrow(problem, a, leading, narrowed);
    ek_write(stream, plan->staging.memory, bytes, narrowed);
    free(narrowed);
    return stream->status;
}

ekiln_status ek_stage_out(ekiln_psd *plan, const ek_problem *problem, void *result, size_t leading)
{
    const ek_shape shape = ek_operand_shape(&problem->b);
    const size_t order = shape.length;
    if (!ek_plan_narrows(plan)) {
        ek_view_download(&plan->stream, &problem->result, &shape, result, leading);
        return plan->stream.status;
    }
    float *narrowed = malloc(order * order * sizeof *narrowed);
    if (!narrowed)
        return EK_FAIL_HOST_MEMORY();
    if (ek_read(&plan->stream, plan->staging.memory, order * order * sizeof *narrowed, narrowed) ==
        EKILN_OK)
        for (size_t i = 0; i < order * order; i++)
            ((double *)result)[i / order * leading + i % order] =
                ldexp(narrowed[i], -problem->caller_exponent);
    free(narrowed);
    return plan->stream.status;
}
