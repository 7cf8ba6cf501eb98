#include "src/ops/hadamard/paley.h"

#include <eigenkiln/hadamard.h>

/* An element is a polynomial in x, numbered by its coefficients as digits in base `prime`. */
typedef struct field {
    unsigned size, prime;
    int8_t character[EKILN_HADAMARD_MAX_FACTOR]; /* 1 for a square, 0 for zero, or else -1 */
} field;

/* The prime that `size` is a power of, or 0. */
static unsigned prime_of(unsigned size)
{
    unsigned prime = 2;
    while (prime < size && size % prime)
        prime++;
    while (size > 1 && size % prime == 0)
        size /= prime;
    return size == 1 ? prime : 0;
}

/* a - times * b */
static unsigned subtract(const field *f, unsigned a, unsigned times, unsigned b)
{
    unsigned difference = 0;
    for (unsigned place = 1; place < f->size; place *= f->prime)
        difference += (a / place + (f->prime - times) * (b / place)) % f->prime * place;
    return difference;
}

/* Whether the powers of x are all the nonzero elements, modulo the monic polynomial with these
 * lower terms. If so, the even powers are the squares. */
static bool try_modulus(field *f, unsigned lower_terms)
{
    unsigned power = 1;
    unsigned exponent = 0;
    do {
        f->character[power] = exponent++ % 2 ? -1 : 1;
        power = subtract(f, power * f->prime % f->size, power * f->prime / f->size, lower_terms);
    } while (power > 1 && exponent < f->size);
    return power == 1 && exponent == f->size - 1;
}

static field field_of(unsigned size)
{
    field f = {size, prime_of(size)};
    for (unsigned lower_terms = 1; f.prime && !try_modulus(&f, lower_terms);)
        lower_terms++;
    return f;
}

/* Jacobsthal's matrix, with ones above it and `left` beside it. */
static int conference(const field *f, int left, unsigned row, unsigned column)
{
    if (row == 0)
        return column > 0;
    return column == 0 ? left : f->character[subtract(f, column - 1, 1, row - 1)];
}

bool ek_has_first_paley(unsigned order)
{
    return prime_of(order - 1);
}

bool ek_has_second_paley(unsigned order)
{
    return order % 8 == 4 && prime_of(order / 2 - 1);
}

void ek_first_paley(unsigned order, int8_t *table)
{
    const field f = field_of(order - 1);
    for (unsigned i = 0; i < order; i++)
        for (unsigned j = 0; j < order; j++)
            *table++ = (int8_t)(i == j ? 1 : conference(&f, -1, i, j));
}

void ek_second_paley(unsigned order, int8_t *table)
{
    static const int off_diagonal[2][2] = {{1, 1}, {1, -1}};
    static const int diagonal[2][2] = {{1, -1}, {-1, -1}};
    const field f = field_of(order / 2 - 1);
    for (unsigned i = 0; i < order; i++)
        for (unsigned j = 0; j < order; j++) {
            const int entry = conference(&f, 1, i / 2, j / 2);
            *table++ =
                (int8_t)(entry ? entry * off_diagonal[i % 2][j % 2] : diagonal[i % 2][j % 2]);
        }
}
