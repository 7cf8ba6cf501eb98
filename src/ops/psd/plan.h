/* The inside of ekiln_psd: its workspace, and the rungs that it may use. */
#ifndef EK_OPS_PSD_PLAN_H
#define EK_OPS_PSD_PLAN_H

#include "src/blas/multiply.h"
#include "src/blas/operand.h"
#include "src/ops/psd/items.h"
#include "src/spectral/spectrum.h"

enum {
    EK_PSD_MATRICES = 4,
    EK_CHECK_PROBES = 32,
    EK_LOBPCG_SETS = 6,
    EK_MAX_BLOCK = 32 /* vectors that LOBPCG iterates */
};

struct ekiln_psd {
    ekiln_psd_options options;
    ek_stream stream;
    ek_members members;
    ekiln_status *statuses; /* of the run, in the caller's order */

    /* For the members that are projected together, by slot. */
    ek_buffer table, retries, verdicts, details, eigenvalues, surveys, strips;
    bool table_is_current;
    kg_member *host_retries;
    float *host_verdicts;

    /* For host doubles on a device without f64: each slot's power of two, and its error. */
    ek_buffer narrowing;
    float (*host_narrowing)[2];

    /* For one member at a time. */
    size_t order;         /* of the present one; between runs, the largest */
    struct ek_warm *warm; /* for each slot from members.together on; NULL without a warm start */
    ek_multiplier multiplier;
    struct ek_exact_solver *solvers;
    ek_buffer unpacked;

    ek_buffer matrices[EK_PSD_MATRICES]; /* A, then three that the filter rotates */
    ek_buffer basis;
    ek_buffer probes;
    ek_buffer blocks[2];
    ek_buffer numbers; /* a step's small results or weights */
    ek_buffer staging; /* a host array's copy */
    double *host_numbers;
    double *lanczos; /* the last sketch's alphas and betas */
    ek_spectrum spectrum;
    double radius_margin;
};

static inline ekiln_precision ek_precision_of(kg_storage storage)
{
    return (ekiln_precision)(EKILN_PRECISION_HALF + storage);
}

static inline bool ek_plan_holds_f64(const ekiln_psd *plan)
{
    return plan->options.dtype == EKILN_F64 && plan->stream.profile->has_f64;
}

/* Whether the caller has forced a precision below double. */
static inline bool ek_plan_is_narrow(const ekiln_psd *plan)
{
    return plan->options.precision >= EKILN_PRECISION_HALF &&
           plan->options.precision <= EKILN_PRECISION_SINGLE;
}

double ek_plan_default_rtol(const ekiln_psd *plan);

/* As parts of A's norm: the default atol, and the smaller one that a run works towards in its
 * place.
 */
double ek_plan_default_atol(const ekiln_psd *plan);
double ek_plan_working_atol(const ekiln_psd *plan);

/* Turns the pipeline to a member of this order. */
void ek_plan_focus(ekiln_psd *plan, size_t order);

/* The most that the pipeline holds for the present order on this rung. */
uint64_t ek_plan_filter_bytes(const ekiln_psd *plan, kg_storage storage);

/* The most numbers that any step reads or writes. */
size_t ek_plan_most_numbers(const ekiln_psd *plan);

/* What the rung would multiply with, or EK_METHODS if the plan does not use it. */
ek_method ek_plan_method(const ekiln_psd *plan, kg_storage storage);

bool ek_plan_starts_exact(const ekiln_psd *plan);
bool ek_plan_deflates(const ekiln_psd *plan);

/* Whether the rung's workspace, and `more` bytes, are within the plan's limit and the device's. */
bool ek_plan_affords(const ekiln_psd *plan, kg_storage storage, uint64_t more);

static inline kg_storage ek_plan_widest(const ekiln_psd *plan)
{
    return plan->stream.profile->has_f64 ? KG_DOUBLE : KG_SINGLE;
}

/* The first matrix, ready for ek_pack, with entries up to `bound`. */
ek_packed ek_plan_packed(ekiln_psd *plan, kg_storage storage, double bound);

cl_mem ek_plan_matrix(ekiln_psd *plan, size_t slot, kg_storage storage);

/* Room for `count` doubles, which ek_plan_read_numbers brings into host_numbers. */
cl_mem ek_plan_numbers(ekiln_psd *plan, size_t count);
ekiln_status ek_plan_read_numbers(ekiln_psd *plan, bool f64, size_t count);

/* The most numbers that any step of deflation needs. */
size_t ek_plan_deflation_numbers(const ekiln_psd *plan);

#endif
