#include "src/blas/self_test.h"

#include <CL/cl_half.h>
#include <stdlib.h>
#include <string.h>

/* Whole tiles and ragged ones. Sums of so few terms from -1 to 2 are exact in every type. */
enum {
    SIDE = 136,
    DEPTH = 56
};

typedef struct general_test {
    ek_stream stream;
    ek_buffer buffers[2];
    unsigned char given[2 * SIDE * DEPTH * sizeof(double)]; /* x, then y' */
    unsigned char result[SIDE * SIDE * sizeof(double)];
} general_test;

static int known(size_t index)
{
    return (int)(index * index * 0x9e3779b1U >> 20 & 3) - 1;
}

/* Returns the element's size. */
static size_t encode(kg_element element, int number, void *to)
{
    const double wide = number;
    const float single = (float)number;
    uint32_t bits = 0;
    memcpy(&bits, &single, sizeof bits);
    const uint16_t half = element == KG_ELEMENT_F16 ? cl_half_from_float(single, CL_HALF_RTE)
                                                    : (uint16_t)(bits >> 16);
    const void *const values[KG_ELEMENTS] = {&single, &wide, &half, &half};
    const size_t sizes[KG_ELEMENTS] = {sizeof single, sizeof wide, sizeof half, sizeof half};
    memcpy(to, values[element], sizes[element]);
    return sizes[element];
}

static ekiln_status multiply_and_compare(ek_stream *stream, general_test *test,
                                         const ek_tiling *tiling)
{
    const kg_element element = tiling->spec.element;
    const size_t entries = (size_t)SIDE * DEPTH;
    size_t size = 0;
    for (size_t i = 0; i < 2 * entries; i++)
        size = encode(element, known(i), test->given + i * size);
    cl_mem given = ek_reserve(stream, &test->buffers[0], sizeof test->given);
    cl_mem result = ek_reserve(stream, &test->buffers[1], sizeof test->result);
    ek_write(stream, given, sizeof test->given, test->given);
    ek_launch_general(stream,
                      &(ek_general){element,
                                    SIDE,
                                    SIDE,
                                    DEPTH,
                                    1,
                                    {given, 0, DEPTH, 1},
                                    {given, entries, 1, SIDE},
                                    {result, 0, SIDE, 1},
                                    .alpha = 1},
                      tiling);
    EK_TRY(ek_read(stream, result, size * SIDE * SIDE, test->result));

    for (size_t i = 0; i < SIDE; i++)
        for (size_t j = 0; j < SIDE; j++) {
            int sum = 0;
            for (size_t k = 0; k < DEPTH; k++)
                sum += known(i * DEPTH + k) * known(entries + k * SIDE + j);
            unsigned char wanted[sizeof(double)];
            encode(element, sum, wanted);
            if (memcmp(wanted, test->result + (i * SIDE + j) * size, size) != 0)
                return EK_FAIL(EKILN_DRIVER_ERROR,
                               "a known product came out wrong at row %zu, column %zu", i, j);
        }
    return EKILN_OK;
}

ekiln_status ek_self_test_general(ek_stream *payer, const ek_tiling *tiling)
{
    general_test *test = calloc(1, sizeof *test);
    if (!test)
        return EK_FAIL_HOST_MEMORY();
    const double start = ek_now_ms();
    ekiln_status status = ek_stream_create_beside(&test->stream, payer);
    if (status == EKILN_OK) {
        status = multiply_and_compare(&test->stream, test, tiling);
        ek_stream_destroy(&test->stream);
    }
    ek_pay_for_test(payer, &test->stream, start);
    free(test);
    return status;
}
