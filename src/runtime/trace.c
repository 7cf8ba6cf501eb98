#include "src/runtime/trace.h"

#include "src/runtime/self_test.h"

#include <stdlib.h>
#include <string.h>

ek_survey *ek_survey_create(const ek_device *device)
{
    ek_survey *survey = calloc(1, sizeof *survey);
    if (!survey)
        return NULL;
    ekiln_context *context = ek_context_retain(&survey->context);
    context->survey = survey;
    context->device = *device;
    /* With room for every rung, plans take every path. CLBlast cannot be built ahead. */
    context->device.info.memory_bytes = context->device.info.largest_buffer_bytes = UINT64_MAX;
    context->require_cached = true;
    ek_lock_create(&context->lock);
    return survey;
}

void ek_survey_destroy(ek_survey *survey)
{
    if (!survey)
        return;
    for (size_t i = 0; i < survey->count; i++)
        free((void *)survey->calls[i].args);
    ek_outcomes_free(&survey->context);
    ek_lock_destroy(&survey->context.lock);
    free(survey);
}

static ekiln_status add(ek_survey *survey, const ek_call *call)
{
    if (survey->count == EK_MOST_KERNELS)
        return EK_FAIL(EKILN_INVALID_ARGUMENT,
                       "the jobs need more than %d kernels. Small matrices and Hadamard lengths "
                       "each get their own, so narrow those ranges",
                       EK_MOST_KERNELS);
    const size_t arg_bytes = call->arg_count * sizeof *call->args;
    ek_arg *args = malloc(arg_bytes + call->spec_size);
    if (!args)
        return EK_FAIL_HOST_MEMORY();
    memcpy(args, call->args, arg_bytes);
    const void *spec = memcpy(args + call->arg_count, call->spec, call->spec_size);
    survey->calls[survey->count++] =
        (ek_call){call->generator, spec, call->spec_size, 0, args, call->arg_count};
    return EKILN_OK;
}

ekiln_status ek_survey_note(ek_survey *survey, const ek_call *call)
{
    size_t i = 0;
    while (i < survey->count && (survey->calls[i].generator != call->generator ||
                                 memcmp(survey->calls[i].spec, call->spec, call->spec_size) != 0))
        i++;
    if (i == survey->count)
        EK_TRY(add(survey, call));
    survey->launched.bits[i / 64] |= (uint64_t)1 << i % 64;
    return EKILN_OK;
}
