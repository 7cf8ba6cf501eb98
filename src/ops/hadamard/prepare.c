/* What comes before a plan's first run. It all happens on the plan's own queue, so it never waits
 * for the application's work. */
#include "kernelgen/hadamard/factor.h"
#include "kernelgen/hadamard/pass.h"
#include "kernelgen/hadamard/signs.h"
#include "src/ops/hadamard/enqueue.h"
#include "src/runtime/self_test.h"

#include <stdlib.h>

enum {
    MOST_TESTED_COLUMNS = 16
};

static ekiln_status compile_and_allocate(ekiln_hadamard *plan)
{
    ek_stream *stream = &plan->stream;
    const kg_hadamard_pass *last = ek_hadamard_last_pass(plan);
    const size_t bytes = ek_hadamard_table_bytes(plan);
    if (bytes > 0) {
        uint32_t *table = calloc(bytes, 1);
        if (!table)
            return EK_FAIL_HOST_MEMORY();
        kg_fill_factor_table(plan->stream.profile, last, plan->factor, table);
        ek_reserve_filled(stream, &plan->table, bytes, table);
        free(table);
    }
    const size_t sign_bytes = ek_hadamard_sign_bytes(plan);
    if (sign_bytes > 0)
        ek_reserve_filled(stream, &plan->signs, sign_bytes, plan->sign_bits);
    ek_reserve(stream, &plan->carry, ek_hadamard_carry_bytes(plan));
    const ekiln_view nowhere = EKILN_VIEW_INIT(NULL);
    stream->is_dry = true;
    ek_hadamard_enqueue(plan, nowhere, nowhere, &(ek_hadamard_piece){.count = 1, .columns = 1}, 1);
    stream->is_dry = false;
    return stream->status;
}

/* With the signs. */
static int matrix_entry(const ekiln_hadamard *plan, size_t row, size_t column)
{
    const size_t order = plan->options.table_order;
    const size_t rest = plan->options.length / order;
    bool negative = plan->factor[row / rest * order + column / rest] < 0;
    for (size_t common = row % rest & column % rest; common; common &= common - 1)
        negative = !negative;
    const size_t at = plan->options.transpose ? row : column;
    if (plan->sign_bits && plan->sign_bits[at / 32] & kg_sign_bit(at))
        negative = !negative;
    return negative ? -1 : 1;
}

/* A sum of the matrix's own rows must become a spike for each, with every sum exact. Every third
 * column is negated, so that they cannot be mistaken for one another. */
static void pose_known_problem(const ekiln_hadamard *plan, void *x, void *wanted)
{
    const kg_type type = plan->schedule.passes[0].input;
    const size_t length = plan->options.length, width = ek_hadamard_width(plan);
    const size_t spikes[] = {length / 7, length / 2 + 5, length - 2};
    for (size_t at = 0; at < length; at++) {
        int sum = 0;
        for (size_t i = 0; i < 3; i++)
            sum += (1 << i) * matrix_entry(plan, spikes[i], at);
        for (size_t j = 0; j < width; j++)
            ek_put_number(x, type, at * width + j, j % 3 == 1 ? -sum : sum);
    }
    for (size_t i = 0; i < 3; i++) {
        const double height = (double)(plan->options.table_order << i);
        for (size_t j = 0; j < width; j++)
            ek_put_number(wanted, type, spikes[i] * width + j, j % 3 == 1 ? -height : height);
    }
}

/* By value, because a sign turns 0 into -0. */
static bool are_equal(const void *one, const void *other, kg_type type, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (ek_get_number(one, type, i) != ek_get_number(other, type, i))
            return false;
    return true;
}

static ekiln_status solve_known_problem(void *user)
{
    ekiln_hadamard *plan = user;
    EK_TRY(compile_and_allocate(plan));
    ek_stream *stream = &plan->stream;
    const kg_type type = plan->schedule.passes[0].input;
    const size_t length = plan->options.length, width = ek_hadamard_width(plan);
    const size_t bytes = length * width * kg_bytes(type);
    char *x = calloc(2, bytes);
    if (!x)
        return EK_FAIL_HOST_MEMORY();
    pose_known_problem(plan, x, x + bytes);
    cl_int code = CL_SUCCESS;
    const ekiln_view view = {
        .buffer = clCreateBuffer(stream->context->opencl, CL_MEM_COPY_HOST_PTR, bytes, x, &code),
        .leading = width};
    ek_stream_check(stream, code, "allocate the self-test's input");
    ek_hadamard_enqueue(plan, view, view, &(ek_hadamard_piece){.count = 1, .columns = width},
                        (double)plan->options.table_order / (double)length);
    ekiln_status status = ek_read(stream, view.buffer, bytes, x);
    if (status == EKILN_OK && !are_equal(x, x + bytes, type, length * width))
        status = EK_FAIL(EKILN_BUILD_FAILED, "the matrix units gave a wrong result in a self-test");
    if (view.buffer)
        clReleaseMemObject(view.buffer);
    free(x);
    return status;
}

/* On a twin of the plan, because a trace's own plans cannot run. It has the plan's kernels, so
 * nothing more is compiled. */
static ekiln_status self_test(ek_stream *payer, const void *subject)
{
    const ekiln_hadamard *plan = subject;
    ekiln_hadamard twin = {.options = plan->options,
                           .factor = plan->factor,
                           .sign_bits = plan->sign_bits,
                           .schedule = plan->schedule};
    twin.options.batch = 1;
    if (ek_hadamard_has_columns(plan))
        twin.options.columns = kg_least(plan->options.columns, MOST_TESTED_COLUMNS);
    return ek_run_beside(payer, &twin.stream, solve_known_problem, &twin);
}

static ekiln_status self_test_matrix_units(ekiln_hadamard *plan)
{
    kg_source source = {0};
    kg_hadamard(&source, plan->stream.profile, ek_hadamard_last_pass(plan));
    const ekiln_status status = ek_pass_self_test(&plan->stream, &source, self_test, plan);
    kg_source_free(&source);
    return status;
}

static ekiln_status build_schedule(ekiln_hadamard *plan)
{
    if (ek_hadamard_engine(plan) == EKILN_ENGINE_MATRIX_UNITS)
        EK_TRY(self_test_matrix_units(plan));
    const ekiln_launch launch = EKILN_LAUNCH_INIT;
    EK_TRY(ek_stream_begin(&plan->stream, &launch));
    return ek_stream_end(&plan->stream, &launch, compile_and_allocate(plan));
}

static ekiln_status try_schedule(ekiln_hadamard *plan)
{
    ekiln_status status = build_schedule(plan);
    while (ek_stream_refit(&plan->stream, status)) {
        ek_hadamard_schedule(plan, ek_hadamard_engine(plan) == EKILN_ENGINE_MATRIX_UNITS);
        status = build_schedule(plan);
    }
    return status;
}

ekiln_status ekiln_hadamard_prepare(ekiln_hadamard *plan)
{
    EK_TRY(ek_check_present(plan, "plan"));
    EK_TRY(ek_claim_drivers());
    if (plan->prepared || ek_hadamard_is_empty(plan))
        return EKILN_OK;
    ekiln_status status = try_schedule(plan);
    /* A prebuild holds the other kernels in place of ones that failed. */
    if (status != EKILN_OK && !ek_is_inconclusive(&plan->stream, status) &&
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
