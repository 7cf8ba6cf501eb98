/* One seeded symm in padded arrays, and its check. */
#ifndef TEST_PRODUCTS_H
#define TEST_PRODUCTS_H

#include "tests/support/padded.h"

#include <eigenkiln/symm.h>

typedef struct symm_trial {
    ekiln_symm_options options;
    padded_product product;
} symm_trial;

/* Draws the layout, side, triangle, scalars and arrays. */
static inline void draw_product(symm_trial *p, size_t order, size_t other, uint64_t *seed)
{
    ekiln_symm_options *o = &p->options;
    o->layout = (ekiln_layout)below(seed, 2);
    o->side = (ekiln_side)below(seed, 2);
    o->triangle = (ekiln_triangle)below(seed, 2);
    o->rows = o->side == EKILN_LEFT ? order : other;
    o->columns = o->side == EKILN_LEFT ? other : order;
    p->product = (padded_product){o->dtype,
                                  o->rows,
                                  o->columns,
                                  order,
                                  o->batch,
                                  .a_is_right = o->side == EKILN_RIGHT,
                                  {.symmetric = true, o->triangle}};
    p->product.alpha = below(seed, 10) ? -1.5 : 0;
    p->product.beta = below(seed, 2) ? 0.75 : 0;
    fill_product(&p->product, o->layout, o->layout, o->layout, seed);
}

static inline ekiln_status run_symm(ekiln_symm *plan, const ekiln_launch *launch,
                                    const padded_product *p, ekiln_symm_report *report)
{
    return ekiln_symm_run(plan, launch, p->alpha, &p->a.view, &p->b.view, p->beta, &p->c.view,
                          report);
}

static inline ekiln_symm_variant run_and_check(ekiln_context *context, symm_trial *p)
{
    ekiln_symm *plan = NULL;
    ekiln_symm_report report = EKILN_SYMM_REPORT_INIT;
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = new_queue(context, 0);
    upload_product(context, &p->product);
    assert_ok(ekiln_symm_create(context, &p->options, &plan));
    assert_ok(run_symm(plan, &launch, &p->product, &report));
    ekiln_symm_destroy(plan);
    /* Only packed operands need any. */
    assert_true(report.workspace_bytes == 0 || report.variant == EKILN_SYMM_MATRIX_UNITS);
    check_product(launch.queue, &p->product);
    clReleaseCommandQueue(launch.queue);
    return report.variant;
}

#endif
