/* The projection's error bound, for the host. The batched kernels have the same text. */
#ifndef EK_SPECTRAL_BOUND_H
#define EK_SPECTRAL_BOUND_H

#include <math.h>
#include <stdbool.h>

#define SHARED_CODE(...) __VA_ARGS__
#define INLINE static inline
#define wide double
#include "kernelgen/spectral/bound_code.h"
#undef SHARED_CODE
#undef INLINE
#undef wide

#endif
