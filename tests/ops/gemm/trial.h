/* One seeded gemm in padded arrays, and its check. */
#ifndef TEST_GEMM_TRIAL_H
#define TEST_GEMM_TRIAL_H

#include "src/ops/product/plan.h"
#include "tests/support/padded.h"

#include <eigenkiln/gemm.h>

static inline ekiln_gemm_options gemm_options(ekiln_dtype dtype, size_t rows, size_t columns,
                                              size_t depth, size_t batch)
{
    return (ekiln_gemm_options){sizeof(ekiln_gemm_options), rows, columns, depth, batch, dtype,
                                .memory_limit = UINT64_MAX};
}

/* Split precision scales each row of A and column of B, so those get sizes far outside f16's. */
static inline void spread_lines(padded *m, size_t batch, size_t lines, size_t length, bool rows)
{
    for (size_t item = 0; item < (m->view.stride ? batch : 1); item++)
        for (size_t line = 0; line < lines; line++)
            for (size_t k = 0; k < length; k++)
                *entry(m, item, rows ? line : k, rows ? k : line) *=
                    ldexp(1, (int)(line % 9) * 10 - 40);
}

/* Draws the layout, the transposes, the scalars and the arrays. A kernel that is not NULL is
 * forced. */
static inline ekiln_gemm_report multiply_and_check(ekiln_context *context, ekiln_gemm_options o,
                                                   const ek_product_kernel *kernel, uint64_t *seed)
{
    o.layout = (ekiln_layout)below(seed, 2);
    o.transpose_a = (ekiln_transpose)below(seed, 2);
    o.transpose_b = (ekiln_transpose)below(seed, 2);
    padded_product p = {o.dtype,
                        o.rows,
                        o.columns,
                        o.depth,
                        o.batch,
                        kernel || o.rows > 200 || below(seed, 10) ? -1.5 : 0,
                        below(seed, 2) ? 0.75 : 0};
    fill_product(&p, o.layout ^ o.transpose_a, o.layout ^ o.transpose_b, o.layout, seed);
    if (o.precision == EKILN_PRECISION_SPLIT) {
        spread_lines(&p.a, o.batch, o.rows, o.depth, true);
        spread_lines(&p.b, o.batch, o.columns, o.depth, false);
    }
    upload_product(context, &p);
    ekiln_gemm *plan = NULL;
    ekiln_gemm_report report = EKILN_GEMM_REPORT_INIT;
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = new_queue(context, 0);
    uint64_t most = 0;
    assert_ok(ekiln_gemm_create(context, &o, &plan));
    ((ek_product_plan *)plan)->blas.kernel = kernel;
    assert_ok(ekiln_gemm_workspace(plan, &most));
    assert_ok(
        ekiln_gemm_run(plan, &launch, p.alpha, &p.a.view, &p.b.view, p.beta, &p.c.view, &report));
    ekiln_gemm_destroy(plan);
    assert_in_range(report.workspace_bytes, 0, most);
    check_product(launch.queue, &p);
    clReleaseCommandQueue(launch.queue);
    return report;
}

/* Sides are from `least` to a half more. */
static inline void assert_packs(ekiln_context *context, const ek_product_kernel *kernel,
                                ekiln_dtype dtype, ekiln_precision precision, size_t least,
                                int rounds)
{
    uint64_t seed = least + dtype;
    for (int round = 0; round < rounds; round++) {
        size_t sizes[3];
        for (size_t i = 0; i < 3; i++)
            sizes[i] = least + below(&seed, least / 2);
        ekiln_gemm_options options =
            gemm_options(dtype, sizes[0], sizes[1], sizes[2], 1 + (round == 1));
        options.precision = precision;
        assert_string_equal(multiply_and_check(context, options, kernel, &seed).kernel,
                            kernel->name);
    }
}

/* With costs by which packing pays at any size. */
static inline void assert_packs_if_there_is_room(ekiln_context *context,
                                                 const ek_product_kernel *kernel)
{
    kg_profile *profile = &context->device.profile;
    const kg_profile real = *profile;
    kg_costs costs = *real.costs;
    costs.bandwidth = INFINITY;
    costs.launch = 0;
    profile->costs = &costs;
    profile->compute_units = 1;
    ekiln_gemm_options options = gemm_options(EKILN_F16, 201, 90, 70, 1);
    assert_string_equal(multiply_and_check(context, options, NULL, &(uint64_t){1}).kernel,
                        kernel->name);
    options.memory_limit = 1000;
    assert_string_equal(multiply_and_check(context, options, NULL, &(uint64_t){1}).kernel,
                        "strided-mma");
    *profile = real;
}

#endif
