/* Finding out which kernels plans would launch, without a device. A survey has a context of its
 * own, whose streams allocate, compile and run nothing, and only note their launches. */
#ifndef EK_RUNTIME_TRACE_H
#define EK_RUNTIME_TRACE_H

#include "src/cache/records.h"
#include "src/runtime/kernel.h"

enum {
    EK_MOST_KERNELS = 4096
};

/* By their places in a survey. */
typedef struct ek_kernel_set {
    uint64_t bits[EK_MOST_KERNELS / 64];
} ek_kernel_set;

typedef struct ek_survey {
    ekiln_context context;
    ekiln_context *tester;    /* runs the self-tests; without one they pass */
    const kg_profile *tested; /* the tester's, when the survey began */
    ek_records *verdicts;     /* receives the tester's */
    ek_kernel_set launched;   /* since it was last cleared */
    size_t count;
    ek_call calls[EK_MOST_KERNELS]; /* one for each kernel, with no groups */
} ek_survey;

/* NULL if the host is out of memory. Its context must outlive its plans. */
ek_survey *ek_survey_create(const ek_device *device);
void ek_survey_destroy(ek_survey *survey);

ekiln_status ek_survey_note(ek_survey *survey, const ek_call *call);

#endif
