#include "src/runtime/lane_test.h"

#include "kernelgen/vendor/lanes.h"
#include "src/runtime/buffer.h"
#include "src/runtime/kernel.h"
#include "src/runtime/self_test.h"

#include <string.h>

static float wanted_answer(unsigned lanes, unsigned item, unsigned lane_case)
{
    const unsigned first = item / lanes * lanes;
    if (lane_case == KG_CASE_READ)
        return (float)(first + (5 * item + 3) % lanes);
    if (lane_case == KG_CASE_SUM)
        return (float)lanes * ((float)first + (float)(lanes - 1) / 2);
    return (float)(item ^ (1U << (lane_case - KG_CASE_XOR)) % lanes);
}

static ekiln_status test_lanes(ek_stream *stream, const void *subject)
{
    (void)subject;
    float answers[KG_LANE_TEST_ITEMS][KG_LANE_CASES];
    ek_buffer *buffer = &(ek_buffer){0};
    cl_mem memory = ek_reserve(stream, buffer, sizeof answers);
    EK_LAUNCH(stream, kg_lane_test, &(unsigned){0}, 1, ek_uint(1), ek_mem(memory));
    const ekiln_status status = ek_read(stream, memory, sizeof answers, answers);
    ek_buffers_free(stream);
    EK_TRY(status);
    for (unsigned item = 0; item < KG_LANE_TEST_ITEMS; item++)
        for (unsigned lane_case = 0; lane_case < KG_LANE_CASES; lane_case++)
            if (answers[item][lane_case] != wanted_answer(stream->profile->lanes, item, lane_case))
                return EK_FAIL(EKILN_DRIVER_ERROR, "item %u got another's number", item);
    return EKILN_OK;
}

ekiln_status ek_self_test_lanes(ekiln_context *context)
{
    kg_profile *profile = &context->device.profile;
    if (!ek_tests_lanes(profile))
        return EKILN_OK;
    ek_stream stream;
    EK_TRY(ek_stream_create(&stream, context, UINT64_MAX));
    kg_source source = {0};
    kg_lane_test(&source, profile, NULL);
    const ekiln_status status = ek_pass_self_test(&stream, &source, test_lanes, NULL);
    if (!source.failed)
        context->lane_verdict_key = ek_verdict_key(context, &source);
    kg_source_free(&source);
    ek_stream_destroy(&stream);
    if (status == EKILN_OUT_OF_MEMORY)
        return status;
    context->lane_verdict = status == EKILN_OK ? EK_PASSED : EK_FAILED;
    if (status != EKILN_OK) {
        ek_log(context, EKILN_LOG_WARNING, "the shuffles failed their self-test: %s",
               ekiln_last_error());
        profile->lanes = 0;
    }
    return EKILN_OK;
}

void ek_record_lane_verdict(const ekiln_context *context, ek_records *records)
{
    const char *cause =
        context->lane_verdict == EK_FAILED ? "they did when the pack was built" : "";
    if (context->lane_verdict != EK_UNTESTED)
        ek_records_add(records, EK_RECORD_VERDICT, &context->lane_verdict_key, cause,
                       strlen(cause));
}
