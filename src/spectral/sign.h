/* The matrix sign function by a composition of odd quintics, on one matrix or a batch (Higham,
 * "Functions of Matrices", chapter 5; Kang, Han, Groudiev and Yang, "Factorization-free orthogonal
 * projection onto the positive semidefinite cone via composite polynomial filtering", 2025). */
#ifndef EK_SPECTRAL_SIGN_H
#define EK_SPECTRAL_SIGN_H

#include "src/spectral/design.h"
#include "src/spectral/work.h"

typedef struct ek_filtered {
    ek_packed matrix;
    ek_packed sign;
    ek_packed magnitude; /* G = matrix * sign */
    bool corrected;      /* the design's correction found all that was left */
} ek_filtered;

typedef struct ek_iteration {
    const ek_design *design;
    const ek_spectrum *spectrum; /* if not NULL, the matrix's, which leaves less to round */
    uint64_t seed;
    cl_mem spare[3];    /* each the size of the matrix */
    bool skips_addends; /* shifts take their place, which is faster and rounds more */
} ek_iteration;

static inline unsigned ek_filter_products(const ek_design *design)
{
    return ek_design_products(design) + 1;
}

/* Fills in the sign, which lies in one of the first two spare matrices. If it need not be kept and
 * there are no folds, filtered->matrix may lie in the second. A design whose first stages have run
 * goes on from the sign that they left. */
ekiln_status ek_sign(ek_spectral *work, const ek_iteration *iteration, ek_filtered *filtered);

/* The same, and then the magnitude. */
ekiln_status ek_filter(ek_spectral *work, const ek_iteration *iteration, ek_filtered *filtered);

#endif
