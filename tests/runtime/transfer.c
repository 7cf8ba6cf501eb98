/* Large host arrays on their way to a GPU and back. Any device stands in for one. */
#include "src/runtime/transfer.h"
#include "src/runtime/buffer.h"
#include "src/runtime/lifetime.h"
#include "tests/support/fixture.h"

typedef struct layout {
    ek_shape shape;
    size_t host_leading;
    ek_part part;
} layout;

static bool is_in(ek_part part, size_t line, size_t along)
{
    return part == EK_WHOLE_LINES || (part == EK_TO_DIAGONAL ? along <= line : along >= line);
}

/* It differs for each entry, but for mirror images in a triangle. */
static uint32_t label(const layout *l, size_t item, size_t line, size_t along)
{
    const bool swaps = l->part && along > line;
    return (uint32_t)(1 + (item * l->shape.lines + (swaps ? along : line)) * l->shape.length +
                      (swaps ? line : along));
}

/* Each word of an entry gets its label if it is in the part, and otherwise 0. */
static uint32_t *labelled(const layout *l, size_t leading, ek_part part, size_t *bytes)
{
    const size_t words = l->shape.element_bytes / 4, lines = l->shape.batch * l->shape.lines;
    *bytes = lines * leading * l->shape.element_bytes;
    uint32_t *x = (uint32_t *)new_doubles(*bytes / sizeof(double));
    for (size_t i = 0; i < lines; i++)
        for (size_t j = 0; j < l->shape.length * words; j++)
            if (is_in(part, i % l->shape.lines, j / words))
                x[i * leading * words + j] =
                    label(l, i / l->shape.lines, i % l->shape.lines, j / words);
    return x;
}

static void there_and_back(ek_stream *stream, ek_buffer *buffer, const layout *l, bool pinned)
{
    size_t host_bytes = 0, bytes = 0;
    uint32_t *sent = labelled(l, l->host_leading, l->part, &host_bytes);
    uint32_t *wanted = labelled(l, l->host_leading, EK_WHOLE_LINES, &host_bytes);
    uint32_t *part = labelled(l, l->shape.length, l->part, &bytes);
    uint32_t *whole = labelled(l, l->shape.length, EK_WHOLE_LINES, &bytes);
    void *host = sent;
    if (pinned) {
        assert_ok(ekiln_host_allocate(test_context, host_bytes, &host));
        memcpy(host, sent, host_bytes);
    }
    const ekiln_view view = {.buffer = ek_reserve(stream, buffer, bytes), 0, l->shape.length};
    const ek_transfer transfer = {&view, l->shape, host, l->host_leading, l->part};
    uint32_t *arrived = (uint32_t *)new_doubles(bytes / sizeof(double));
    ek_write(stream, view.buffer, bytes, arrived);
    ek_upload(stream, &transfer);
    assert_ok(ek_read(stream, view.buffer, bytes, arrived));
    assert_true(memcmp(arrived, part, bytes) == 0);

    ek_write(stream, view.buffer, bytes, whole);
    memset(host, 0, host_bytes);
    ek_download(stream, &transfer);
    assert_ok(stream->status);
    assert_true(memcmp(host, wanted, host_bytes) == 0);
    if (pinned)
        ekiln_host_free(test_context, host);
    void *owned[] = {sent, wanted, part, whole, arrived};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
}

static void every_entry_arrives_and_nothing_else_changes(void **state)
{
    (void)state;
    static const layout layouts[] = {
        {{1750, 1750, 1, 8}, 1750, EK_TO_DIAGONAL},
        {{771, 771, 10, 4}, 773, EK_FROM_DIAGONAL},
        {{90, 90, 370, 8}, 90, EK_TO_DIAGONAL},
        {{1, 3000003, 1, 8}, 3000003},
        {{700, 4301, 2, 4}, 4302},
        {{30, 20, 2, 4}, 21},
    };
    ek_stream stream;
    ek_buffer buffer = {0};
    assert_ok(ek_stream_create(&stream, test_context, UINT64_MAX));
    kg_profile as_gpu = *stream.profile;
    as_gpu.is_cpu = false;
    stream.profile = &as_gpu;
    for (size_t i = 0; i < 2 * sizeof layouts / sizeof *layouts; i++)
        there_and_back(&stream, &buffer, &layouts[i / 2], i % 2);
    assert_non_null(stream.slots);
    ek_stream_destroy(&stream);
}

static void pinned_arrays_serve_a_run_and_go_with_their_context(void **state)
{
    (void)state;
    ekiln_context *context = context_without(0);
    void *array = &array, *kept = NULL;
    assert_refused(ekiln_host_allocate(context, SIZE_MAX, &array), EKILN_OUT_OF_MEMORY, "at most");
    assert_null(array);
    assert_ok(ekiln_host_allocate(context, 0, &kept));
    assert_ok(ekiln_host_allocate(context, sizeof(float[4]), &array));
    psd_trial t = new_trial(2, EKILN_F32, 1e-5);
    t.context = context;
    ekiln_psd *plan = plan_for(&t);
    const float *a = memcpy(array, (float[]){0, 2, 2, 0}, sizeof(float[4]));
    assert_ok(ekiln_psd_run_host(plan, NULL, a, 2, array, 2, NULL, NULL));
    for (size_t i = 0; i < 4; i++)
        assert_at_most(fabsf(a[i] - 1), 1e-5);
    ekiln_host_free(context, array);
    ekiln_host_free(context, NULL);
    ekiln_psd_destroy(plan);
    ekiln_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_entry_arrives_and_nothing_else_changes),
        cmocka_unit_test(pinned_arrays_serve_a_run_and_go_with_their_context),
    };
    return RUN_ON_DEVICE(tests);
}
