/* Freivalds's check of A = U S V' and of the factors' orthogonality, with two random vectors: w for
 * the rows and z for the columns. The device multiplies, and the host compares what is then a few
 * numbers. An eigendecomposition has z alone. */
#ifndef EK_LAPACK_PROBE_H
#define EK_LAPACK_PROBE_H

#include "src/lapack/tree.h"

/* A has at least as many rows as columns. The factors have this many vectors, or none. */
typedef struct ek_probe {
    bool symmetric;
    size_t rows, order;
    size_t vectors[EK_SIDES];
} ek_probe;

void ek_probe_needs(ek_needs *needs, const ek_probe *probe);

/* Before it is overwritten. A symmetric matrix must have zeros above its diagonal. */
void ek_probe_input(ek_lapack *work, const ek_probe *probe, ek_matrix a);

/* Waits for the device. `scratch` has the size of EK_PROBES. `error` is a part of what rounding
 * allows, so that more than 1 means a wrong result. */
ekiln_status ek_probe_factors(ek_lapack *work, const ek_probe *probe,
                              const ek_matrix factors[EK_SIDES], const ek_term *values,
                              double *scratch, double *error);

#endif
