/* The public gemm, in the terms of src/ops/product. */
#ifndef EK_OPS_GEMM_GEMM_H
#define EK_OPS_GEMM_GEMM_H

#include "src/ops/product/plan.h"

#include <eigenkiln/gemm.h>

extern const ek_form EK_GEMM_FORM;

#endif
