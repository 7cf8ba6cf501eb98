/* Has Jacobi's programs answer known problems before they are trusted with the caller's. */
#ifndef EK_LAPACK_JACOBI_TEST_H
#define EK_LAPACK_JACOBI_TEST_H

#include "src/lapack/jacobi.h"

/* For the programs that `jacobi` would run. Other failures become its stream's. */
bool ek_jacobi_fails_self_test(const ek_jacobi *jacobi);

#endif
