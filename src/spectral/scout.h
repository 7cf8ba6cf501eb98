/* Counting the eigenvalues near 0, which a sketch cannot resolve beside large ones, by a sign
 * iteration in a cheap precision. It tells how deep a dear filter must be before that starts. */
#ifndef EK_SPECTRAL_SCOUT_H
#define EK_SPECTRAL_SCOUT_H

#include "src/spectral/design.h"
#include "src/spectral/work.h"

/* Looks closer until few are left, or rounding would blur them. `spare` is as in ek_iteration. It
 * corrects the density, and gives the design that it ran. */
ekiln_status ek_scout(ek_spectral *work, const ek_packed *matrix, const cl_mem spare[3],
                      ek_density *density, ek_design *ran);

#endif
