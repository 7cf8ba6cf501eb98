/* A job: one line of a manifest, which stands for the options of one or many plans. */
#ifndef EK_OPS_SPEC_H
#define EK_OPS_SPEC_H

#include "src/base/error.h"

#include <eigenkiln/eigh.h>
#include <eigenkiln/hadamard.h>
#include <eigenkiln/psd.h>
#include <eigenkiln/svd.h>
#include <eigenkiln/symm.h>

typedef enum ek_operation {
    EK_JOB_PSD,
    EK_JOB_SVD,
    EK_JOB_EIGH,
    EK_JOB_HADAMARD,
    EK_JOB_SYMM,
    EK_OPERATIONS
} ek_operation;

typedef union ek_job_options {
    ekiln_psd_options psd;
    ekiln_svd_options svd;
    ekiln_eigh_options eigh;
    ekiln_hadamard_options hadamard;
    ekiln_symm_options symm;
} ek_job_options;

enum {
    EK_JOB_AXES = 2
};

typedef struct ek_job {
    ek_operation operation;
    ek_job_options options;
    /* Lists such as "8,100..200", for the order or length, or for the rows and the columns. Where
     * one is NULL, the options have the size. */
    const char *sizes[EK_JOB_AXES];
    bool cones;        /* a projection's orders are those of cones */
    const char *table; /* a Hadamard factor of the caller's, by rows, in + and - */
} ek_job;

/* `words` are in lower case with one space between them. It cuts them up, and the job points into
 * them. A failure is EKILN_FILE_ERROR. */
ekiln_status ek_job_parse(char *words, ek_job *job);

/* Appends the job with its keys in a fixed order, and without those that have their defaults. */
void ek_job_print(kg_source *text, const ek_job *job);

/* Takes the next range from a list that ek_job_parse accepted. False at the end. */
bool ek_next_range(const char **list, size_t *low, size_t *high);

void ek_job_set_size(ek_job *job, size_t axis, size_t size);

size_t ek_job_batch(const ek_job *job);
void ek_job_set_batch(ek_job *job, size_t batch);

#endif
