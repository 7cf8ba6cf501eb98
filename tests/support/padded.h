/* Seeded products in padded arrays, and their check against plain loops. */
#ifndef TEST_PADDED_H
#define TEST_PADDED_H

#include "tests/support/fixture.h"

/* Everything in it that the product must not read is NaN. */
typedef struct padded {
    ekiln_view view;
    size_t count;
    double *values;
    bool by_rows;
    bool symmetric;
    ekiln_triangle triangle;
} padded;

typedef struct padded_product {
    ekiln_dtype dtype;
    size_t rows, columns, depth, batch;
    double alpha, beta;
    bool a_is_right;
    padded a, b, c;
} padded_product;

static inline size_t below(uint64_t *seed, size_t limit)
{
    return (size_t)(uniform(seed) * (double)limit);
}

double *entry(const padded *m, size_t item, size_t i, size_t j);

/* Draws the arrays, in these layouts. Half of them are aligned for wide loads. */
void fill_product(padded_product *p, ekiln_layout a, ekiln_layout b, ekiln_layout c,
                  uint64_t *seed);

void upload(const ekiln_context *context, padded *m, ekiln_dtype dtype);
void upload_product(const ekiln_context *context, padded_product *p);
double *download(cl_command_queue queue, const padded *m, ekiln_dtype dtype);

/* Checks C and the guards around it, and frees the product. */
void check_product(cl_command_queue queue, padded_product *p);

#endif
