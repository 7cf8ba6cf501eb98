/* The inside of ekiln_symm. */
#ifndef EK_OPS_SYMM_PLAN_H
#define EK_OPS_SYMM_PLAN_H

#include "src/runtime/buffer.h"
#include "src/runtime/view.h"

#include <eigenkiln/symm.h>

enum {
    EK_SYMM_A,
    EK_SYMM_B,
    EK_SYMM_C,
    EK_SYMM_OPERANDS
};

struct ekiln_symm {
    ekiln_symm_options options;
    ek_stream stream;
    ek_buffer copies[EK_SYMM_OPERANDS]; /* of host arrays */
};

typedef struct ek_symm_product {
    size_t batch;
    double alpha, beta;
    ekiln_view views[EK_SYMM_OPERANDS];
} ek_symm_product;

/* Of the enums that plans and functions share. */
ekiln_status ek_symm_check_form(ekiln_dtype dtype, ekiln_layout layout, ekiln_side side,
                                ekiln_triangle triangle);

ek_shape ek_symm_shape(const ekiln_symm *plan, size_t operand, size_t batch);

static inline bool ek_symm_narrows(const ekiln_symm *plan)
{
    return plan->options.dtype == EKILN_F64 && !plan->stream.profile->has_f64;
}

/* Refuses a forced variant that the device lacks. It compiles nothing. */
ekiln_status ek_symm_check_variant(const ekiln_symm *plan);

/* Enqueues the product, and returns the variant that it took. */
ekiln_symm_variant ek_symm_multiply(ekiln_symm *plan, const ek_symm_product *product);

#endif
