/* Device code that many kernels share. */
#ifndef KG_CORE_PRELUDE_H
#define KG_CORE_PRELUDE_H

#include "kernelgen/core/type.h"

/* Defines `real`, the type that a kernel computes in, and helpers for blocks of 8 x 8 of them. */
void kg_real(kg_source *source, kg_type type);

#endif
