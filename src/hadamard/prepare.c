/* What comes before a plan's first run. It all happens on the plan's own queue, so it never waits
 * for the application's work. */
#include "kernelgen/hadamard/factor.h"
#include "src/hadamard/plan.h"
#include "src/runtime/arguments.h"

#include <CL/cl_half.h>
#include <stdlib.h>
#include <string.h>

static ekiln_status compile_and_allocate(ekiln_hadamard *plan)
{
    ek_stream *stream = &plan->stream;
    const kg_hadamard_pass *last = ek_hadamard_last_pass(plan);
    const size_t bytes = kg_factor_table_bytes(last);
    if (bytes > 0) {
        uint32_t *table = calloc(bytes, 1);
        if (!table)
            return EK_FAIL_HOST_MEMORY();
        kg_fill_factor_table(last, plan->factor, table);
        ek_write(stream, ek_reserve(stream, &plan->table, bytes), bytes, table);
        free(table);
    }
    ek_reserve(stream, &plan->carry, ek_hadamard_carry_bytes(plan));
    const ekiln_view nowhere = EKILN_VIEW_INIT(NULL);
    stream->rehearsing = true;
    ek_hadamard_enqueue(plan, &nowhere, &nowhere, 1, 1);
    stream->rehearsing = false;
    return stream->status;
}

/* For a value that the type holds exactly. */
static void put(void *row, ekiln_dtype dtype, size_t at, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (ekiln_dtype_bytes(dtype) > 2)
        ((float *)row)[at] = value;
    else
        ((uint16_t *)row)[at] =
            dtype == EKILN_F16 ? cl_half_from_float(value, CL_HALF_RTE) : (uint16_t)(bits >> 16);
}

static int matrix_entry(const ekiln_hadamard *plan, size_t row, size_t column)
{
    const size_t order = plan->options.table_order;
    const size_t rest = plan->options.length / order;
    bool negative = plan->factor[row / rest * order + column / rest] < 0;
    for (size_t common = row % rest & column % rest; common; common &= common - 1)
        negative = !negative;
    return negative ? -1 : 1;
}

/* A sum of the matrix's own rows must become a spike for each, with every sum exact. */
static void pose_known_problem(const ekiln_hadamard *plan, void *x, void *wanted)
{
    const size_t length = plan->options.length;
    const size_t spikes[] = {length / 7, length / 2 + 5, length - 2};
    for (size_t at = 0; at < length; at++) {
        int sum = 0;
        for (size_t i = 0; i < 3; i++)
            sum += (1 << i) * matrix_entry(plan, spikes[i], at);
        put(x, plan->options.dtype, at, (float)sum);
    }
    for (size_t i = 0; i < 3; i++)
        put(wanted, plan->options.dtype, spikes[i], (float)(plan->options.table_order << i));
}

/* Runs the plan's own kernels, so it compiles nothing more. */
static ekiln_status self_test(ekiln_hadamard *plan)
{
    ek_stream *stream = &plan->stream;
    const size_t length = plan->options.length;
    const size_t bytes = length * kg_element_bytes(plan->schedule.passes[0].input);
    char *row = calloc(2, bytes);
    if (!row)
        return EK_FAIL_HOST_MEMORY();
    pose_known_problem(plan, row, row + bytes);
    cl_int code = CL_SUCCESS;
    const ekiln_view view = {
        .buffer = clCreateBuffer(stream->context->opencl, CL_MEM_COPY_HOST_PTR, bytes, row, &code)};
    ek_stream_check(stream, code, "allocate a row for the self-test");
    ek_hadamard_enqueue(plan, &view, &view, 1, (double)plan->options.table_order / (double)length);
    ekiln_status status = ek_read(stream, view.buffer, bytes, row);
    if (status == EKILN_OK && memcmp(row, row + bytes, bytes) != 0)
        status = EK_FAIL(EKILN_BUILD_FAILED, "the matrix units gave a wrong result in a self-test");
    if (view.buffer)
        clReleaseMemObject(view.buffer);
    free(row);
    return status;
}

static ekiln_status try_schedule(ekiln_hadamard *plan)
{
    const ekiln_launch launch = EKILN_LAUNCH_INIT;
    EK_TRY(ek_stream_begin(&plan->stream, &launch));
    ekiln_status status = compile_and_allocate(plan);
    if (status == EKILN_OK && ek_hadamard_engine(plan) == EKILN_ENGINE_MATRIX_UNITS &&
        !ek_stream_surveys(&plan->stream))
        status = self_test(plan);
    return ek_stream_end(&plan->stream, &launch, status);
}

ekiln_status ekiln_hadamard_prepare(ekiln_hadamard *plan)
{
    EK_TRY(ek_check_present(plan, "plan"));
    if (plan->prepared || ek_hadamard_is_empty(plan))
        return EKILN_OK;
    ekiln_status status = try_schedule(plan);
    /* A prebuild holds the other kernels in place of ones that failed. */
    if ((status == EKILN_BUILD_FAILED || status == EKILN_NOT_CACHED) &&
        plan->options.engine == EKILN_ENGINE_AUTO &&
        ek_hadamard_engine(plan) == EKILN_ENGINE_MATRIX_UNITS) {
        ek_log(plan->stream.context, EKILN_LOG_WARNING,
               "the Hadamard transform does without matrix units: %s", ekiln_last_error());
        ek_hadamard_schedule(plan, false);
        status = try_schedule(plan);
    }
    plan->prepared = status == EKILN_OK;
    return status;
}
