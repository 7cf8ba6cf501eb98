#include "src/lapack/probe.h"

#include <math.h>

enum {
    Z_SEED = 1,
    W_SEED = 1 << 30,
    LEAST_CHUNK = 128,
    LONGEST_CHUNK = 1 << 15,
    /* With so many rows for each column, a whole pass over U would be 1% of the work. The residual
     * then takes one in SAMPLED of the rows, and the orthogonality one in SAMPLED of the columns.
     */
    TALL = 16,
    SAMPLED = 8
};

typedef enum image {
    OF_INPUT, /* A' w, or A z if there is no U */
    OF_RIGHT, /* V' z */
    OF_LEFT,  /* U' w */
    ON_LEFT,  /* U z, where U is not square */
    IMAGES
} image;

/* An image that is as long as the matrix's longer side comes back only as its squared length. */
typedef struct product {
    size_t rows, terms;
    bool squared;
    size_t chunk, parts, reach;
    size_t at, count; /* of its numbers in EK_PROBES */
} product;

/* Returns how many numbers they all give. One that is not needed gives none. */
static size_t list_products(const kg_profile *profile, const ek_probe *probe,
                            product products[IMAGES])
{
    const size_t m = probe->rows;
    const size_t n = probe->order;
    const size_t left = probe->vectors[EK_LEFT];
    const size_t right = probe->vectors[EK_RIGHT];
    products[OF_INPUT] = left ? (product){n, m} : (product){right ? m : 0, n, !probe->symmetric};
    products[OF_RIGHT] = (product){right, n};
    products[OF_LEFT] = (product){left, m};
    products[ON_LEFT] = (product){left > 0 && left < m ? m : 0, left, true};
    const bool samples = products[ON_LEFT].rows >= TALL * n;
    size_t total = 0;
    for (product *p = products; p < products + IMAGES; p++) {
        const size_t strips = kg_pieces(p->rows, KG_TILE_SIDE);
        const size_t filling = kg_pieces(4 * (size_t)profile->compute_units, strips + !strips);
        const size_t chunk = kg_pieces(kg_pieces(p->terms, filling), LEAST_CHUNK) * LEAST_CHUNK;
        p->chunk = p->squared ? p->terms : kg_least(chunk, LONGEST_CHUNK);
        p->parts = strips ? kg_pieces(p->terms, p->chunk) : 0;
        p->reach = samples && p != &products[OF_RIGHT] ? kg_pieces(p->chunk, SAMPLED) : p->chunk;
        p->at = total;
        p->count = p->squared ? strips : p->parts * p->rows;
        total += p->count;
    }
    return total;
}

void ek_probe_needs(ek_needs *needs, const ek_probe *probe)
{
    ek_need(needs, EK_PROBES, list_products(needs->profile, probe, (product[IMAGES]){0}), 1);
}

static void multiply(ek_lapack *work, const ek_probe *probe, image which, ek_matrix m,
                     uint32_t seed)
{
    product products[IMAGES];
    list_products(work->needs.profile, probe, products);
    const product *p = &products[which];
    /* The input's upper triangle is empty, so this gives half of z' A z. */
    const double diagonal = which == OF_INPUT && probe->symmetric ? 0.5 : 1;
    if (p->count > 0)
        EK_DENSE_LAUNCH(work, kg_probe_product, kg_pieces(p->rows, KG_TILE_SIDE) * p->parts,
                        ek_uint(p->rows), ek_uint(p->terms), ek_uint(p->chunk), ek_uint(p->reach),
                        ek_uint(seed), ek_real(work->needs.type, diagonal), ek_uint(p->squared),
                        ek_mem(m.memory), ek_ulong(m.offset), ek_ulong(m.down), ek_ulong(m.across),
                        ek_space_arg(work, EK_PROBES), ek_ulong(p->at));
}

void ek_probe_input(ek_lapack *work, const ek_probe *probe, ek_matrix a)
{
    if (probe->vectors[EK_LEFT])
        multiply(work, probe, OF_INPUT, ek_transposed(a), W_SEED);
    else
        multiply(work, probe, OF_INPUT, a, Z_SEED);
}

/* Adds the parts into the first, and returns the image's squared length. */
static double gather(const product *p, double *numbers)
{
    double *first = numbers + p->at;
    double squares = 0;
    for (size_t part = 1; part < p->parts; part++)
        for (size_t i = 0; i < p->rows; i++)
            first[i] += first[part * p->rows + i];
    for (size_t i = 0; i < (p->squared ? p->count : p->rows); i++)
        squares += p->squared ? first[i] : first[i] * first[i];
    return squares;
}

/* A factor keeps its probe's length. Each column's own rounding adds up in that, hence the root. */
static double orthogonality_error(double squares, uint32_t seed, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        const double entry = kg_probe_entry(seed, (uint32_t)i);
        squares -= entry * entry;
    }
    return fabs(squares) / (2 + sqrt((double)length) / 4);
}

/* As a part of A's norm. */
static double residual(const ek_probe *probe, const product products[IMAGES], const ek_term *values,
                       const double *numbers, double input_squares)
{
    const bool has_left = probe->vectors[EK_LEFT];
    const bool has_both = probe->symmetric || (has_left && probe->vectors[EK_RIGHT]);
    const double *input = numbers + products[OF_INPUT].at;
    const double *one = numbers + products[has_left ? OF_LEFT : OF_RIGHT].at;
    const double *other = numbers + products[OF_RIGHT].at;
    double norm = 0;
    double sum = 0;
    for (size_t i = 0; i < probe->order; i++) {
        const double value = values[i].value;
        norm += value * value;
        sum += has_both ? one[i] * value * other[i] - (probe->symmetric ? 2 : 1) * input[i] *
                                                          kg_probe_entry(Z_SEED, (uint32_t)i)
                        : one[i] * value * one[i] * value;
    }
    const double error = fabs(has_both ? sum : sqrt(sum) - sqrt(input_squares));
    return error == 0 ? 0 : error / sqrt(norm);
}

ekiln_status ek_probe_factors(ek_lapack *work, const ek_probe *probe,
                              const ek_matrix factors[EK_SIDES], const ek_term *values,
                              double *scratch, double *error)
{
    ek_stream *stream = work->blas.stream;
    product products[IMAGES];
    const size_t count = list_products(work->needs.profile, probe, products);
    *error = 0;
    if (count == 0)
        return ek_stream_wait(stream);
    multiply(work, probe, OF_RIGHT, ek_transposed(factors[EK_RIGHT]), Z_SEED);
    multiply(work, probe, OF_LEFT, ek_transposed(factors[EK_LEFT]), W_SEED);
    multiply(work, probe, ON_LEFT, factors[EK_LEFT], Z_SEED);
    EK_TRY(
        ek_read_reals(stream, work->spaces[EK_PROBES]->memory, work->needs.type, count, scratch));
    if (!ek_stream_is_live(stream))
        return EKILN_OK;

    double squares[IMAGES];
    for (image i = 0; i < IMAGES; i++)
        squares[i] = gather(&products[i], scratch);
    const size_t columns = probe->vectors[EK_LEFT];
    const size_t reach = products[ON_LEFT].reach;
    *error =
        residual(probe, products, values, scratch, squares[OF_INPUT]) +
        orthogonality_error(squares[OF_RIGHT], Z_SEED, probe->vectors[EK_RIGHT]) +
        (columns == probe->rows
             ? orthogonality_error(squares[OF_LEFT], W_SEED, columns)
             : orthogonality_error(squares[ON_LEFT], (uint32_t)(Z_SEED + columns - reach), reach));
    *error /= kg_epsilon(work->needs.type) *
              (500 + 8 * (double)probe->order + 32 * sqrt((double)probe->rows));
    return EKILN_OK;
}
