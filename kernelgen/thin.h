/* A symmetric matrix times a few vectors: out = scale * M * in + shift * in. */
#ifndef KG_THIN_H
#define KG_THIN_H

#include "kernelgen/storage.h"

typedef struct kg_thin_spec {
    unsigned from_view; /* then the storage, single or double, is the view's type */
    kg_storage storage;
    unsigned real_f64;
} kg_thin_spec;

kg_generator kg_thin;

size_t kg_thin_groups(const kg_profile *profile, const kg_thin_spec *spec, size_t n,
                      size_t vectors);

#endif
