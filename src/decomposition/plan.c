#include "src/decomposition/plan.h"

#include "src/runtime/arguments.h"
#include "src/runtime/record.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Kernels count rows, columns and groups with 32 bits, and Jacobi ranks columns in f32. */
static const size_t MOST_LINES = INT32_MAX;
static const size_t MOST_VALUES = (size_t)1 << 20;

static ekiln_status check_options(const ek_decomposition_options *options)
{
    const ek_dense_shape *shape = &options->shape;
    if (shape->symmetric)
        EK_TRY(ek_check_range("order", shape->rows, 0, MOST_VALUES));
    EK_TRY(ek_check_range("rows", shape->rows, 0, MOST_LINES));
    EK_TRY(ek_check_range("columns", shape->columns, 0,
                          shape->rows > MOST_VALUES ? MOST_VALUES : MOST_LINES));
    EK_TRY(ek_check_range("batch", options->batch, 0, MOST_LINES));
    EK_TRY(ek_check_range("dtype", options->dtype, EKILN_F32, EKILN_F64));
    EK_TRY(ek_check_range("layout", options->layout, EKILN_ROW_MAJOR, EKILN_COLUMN_MAJOR));
    EK_TRY(ek_check_range("triangle", options->triangle, EKILN_LOWER, EKILN_UPPER));
    EK_TRY(ek_check_range("method", options->method, EK_CHOOSE, EK_DENSE));
    EK_TRY(ek_check_range("max_sweeps", options->max_sweeps, 1, 1000));
    if (options->tolerance != EKILN_DEFAULT_TOLERANCE &&
        !(options->tolerance >= 0 && options->tolerance < 1))
        return EK_FAIL(EKILN_INVALID_ARGUMENT,
                       "`tolerance` is %g, and must be at least 0 and less than 1",
                       options->tolerance);
    return EKILN_OK;
}

static void resolve(const kg_profile *profile, ek_decomposition_options *options)
{
    ek_dense_shape *shape = &options->shape;
    shape->f64 = options->dtype == EKILN_F64 && profile->has_f64;
    if (options->tolerance == EKILN_DEFAULT_TOLERANCE)
        options->tolerance = fmax(4, sqrt(fmax((double)shape->rows, (double)shape->columns))) *
                             (shape->f64 ? DBL_EPSILON : FLT_EPSILON);
    if (ek_value_count(shape) == 0)
        options->method = EK_JACOBI;
    else if (options->method == EK_CHOOSE)
        options->method =
            ek_jacobi_is_faster(profile, shape, options->batch) ? EK_JACOBI : EK_DENSE;
}

static ekiln_status equip(ek_decomposition *plan)
{
    const ek_decomposition_options *options = &plan->options;
    plan->jacobi = (ek_jacobi){&plan->stream, options->shape, options->batch, options->max_sweeps,
                               options->tolerance};
    plan->host_statuses = calloc(options->batch + 1, sizeof *plan->host_statuses);
    if (!plan->host_statuses)
        return EK_FAIL_HOST_MEMORY();
    return options->method == EK_DENSE
               ? ek_dense_create(&plan->stream, &options->shape, &plan->dense)
               : EKILN_OK;
}

ekiln_status ek_decomposition_create(ekiln_context *context,
                                     const ek_decomposition_options *options, const ek_job *job,
                                     ek_decomposition **plan)
{
    EK_TRY(ek_check_present(context, "context"));
    EK_TRY(check_options(options));
    ek_decomposition *made = calloc(1, sizeof *made);
    if (!made)
        return EK_FAIL_HOST_MEMORY();
    made->options = *options;
    resolve(&context->device.profile, &made->options);
    ekiln_status status = ek_stream_create(&made->stream, context, options->memory_limit);
    if (status != EKILN_OK) {
        free(made);
        return status;
    }
    status = equip(made);
    if (status == EKILN_OK)
        status = ek_record_job(&made->stream, job);
    if (status == EKILN_OK)
        *plan = made;
    else
        ek_decomposition_destroy(made);
    return status;
}

void ek_decomposition_destroy(ek_decomposition *plan)
{
    if (!plan)
        return;
    ek_stream_destroy(&plan->stream);
    ek_dense_destroy(plan->dense);
    free(plan->host_statuses);
    free(plan);
}

uint64_t ek_decomposition_bytes(const ek_decomposition *plan)
{
    return plan->options.batch * sizeof(cl_int) +
           (plan->dense ? ek_dense_bytes(plan->stream.profile, &plan->options.shape)
                        : ek_jacobi_bytes(&plan->jacobi));
}
