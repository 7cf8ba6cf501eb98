/* The members of a plan, which are a batch's matrices or a list's cones, sorted into classes that
 * are projected the same way. A member's slot is its place in that order. */
#ifndef EK_OPS_PSD_ITEMS_H
#define EK_OPS_PSD_ITEMS_H

#include "kernelgen/spectral/batched.h"
#include "src/ops/psd/backoff.h"
#include "src/runtime/buffer.h"
#include "src/spectral/design.h"

#include <eigenkiln/psd.h>

enum {
    EK_SMALL_ORDER = 64,   /* up to here, an eigendecomposition is the first choice */
    EK_MIDDLE_ORDER = 512, /* and up to here, several matrices share their products */
    EK_MAX_CLASSES = 16
};

typedef enum ek_route {
    EK_BY_JACOBI,
    EK_BY_FILTER,
    EK_ONE_BY_ONE
} ek_route;

typedef struct ek_class {
    ek_route route;
    size_t order;         /* the largest that it takes */
    size_t first, count;  /* slots */
    unsigned warm_effort; /* where its filter starts */
    ek_design design;     /* its last filter, for this target */
    double target;
    ek_backoff backoff;
    ek_verdict jacobi[2];        /* of its programs in f32 and in f64 */
    const kg_profile *tested_on; /* for those */
} ek_class;

typedef struct ek_members {
    size_t count;
    size_t order;      /* the largest */
    bool upper;        /* each line runs from the diagonal on */
    size_t length;     /* of the vector of cones */
    kg_member *cones;  /* by slot; NULL for a batch */
    uint32_t *indices; /* each slot's place in the caller's list */
    ek_class classes[EK_MAX_CLASSES];
    size_t class_count;
    size_t together; /* the slots before this are not taken one by one */
} ek_members;

/* `cones` is NULL for a batch. Free them even after a failure. */
ekiln_status ek_members_sort(ek_members *members, const kg_profile *profile,
                             const ekiln_psd_options *options, const ekiln_cones *cones);
void ek_members_free(ek_members *members);

static inline kg_member ek_member_at(const ek_members *members, size_t slot)
{
    return members->cones ? members->cones[slot]
                          : (kg_member){slot, (uint32_t)members->order, (uint32_t)slot};
}

static inline size_t ek_index_of(const ek_members *members, size_t slot)
{
    return members->cones ? members->indices[slot] : slot;
}

/* NULL for a slot that is in none. */
const ek_class *ek_class_of(const ek_members *members, size_t slot);

/* The route where Jacobi's is closed. `several` says whether the members could share products. */
ek_route ek_route_without_jacobi(const ekiln_psd_options *options, size_t order, bool several);

/* "cone" or "matrix". */
const char *ek_member_noun(const ek_members *members);

bool ek_jacobi_projects(const kg_profile *profile, size_t order, bool f64);

#endif
