/* What the three kernels of blocked Jacobi share. G and V lie in global memory, column by column.
 */
#ifndef KG_LAPACK_JACOBI_BLOCKED_H
#define KG_LAPACK_JACOBI_BLOCKED_H

#include "kernelgen/lapack/jacobi/jacobi.h"

/* Defines the numerics, `matrix`, and `state`, of which each matrix has one. */
void kg_blocked_state(kg_source *source, const kg_profile *profile, const kg_blocked_spec *spec);

#endif
