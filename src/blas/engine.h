/* Choosing how to multiply on a device. */
#ifndef EK_BLAS_ENGINE_H
#define EK_BLAS_ENGINE_H

#include "src/blas/multiply.h"
#include "src/blas/tiling.h"

ekiln_engine ek_method_engine(ek_method method);

/* Whether the device and the build have it. */
bool ek_method_serves(const kg_profile *profile, ek_method method, size_t order,
                      kg_storage storage);

/* The best method of the wanted engine that is not known to fail, or EK_METHODS. It compiles
 * nothing. */
ek_method ek_method_expected(const ekiln_context *context, ekiln_engine wanted, size_t order,
                             kg_storage storage);

/* The same, after the self-tests that are due. One that fails is logged. */
ek_method ek_method_proven(ek_stream *stream, ekiln_engine wanted, size_t order,
                           kg_storage storage);

/* For the general product: whether the device has matrix units that should beat its FMAs, and
 * whether it has any that pass their self-test. */
bool ek_general_units_lead(const kg_profile *profile, kg_element element);
bool ek_general_units_proven(ek_stream *stream, kg_element element);

#endif
