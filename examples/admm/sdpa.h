/* A semidefinite program from a sparse SDPA file: maximise <F0, X> with <Fi, X> = b[i] and X in the
 * cones. Matrices are vectors of packed lower triangles. Any failure ends the program. */
#ifndef ADMM_SDPA_H
#define ADMM_SDPA_H

#include <stdbool.h>
#include <stddef.h>

typedef struct entry {
    size_t row, column;
    double value;
} entry;

typedef struct sdp {
    size_t constraints, length;
    size_t *orders, cone_count; /* a diagonal block is so many cones of order 1 */
    double *f0, *b;
    entry *entries; /* row i is F(i + 1) */
    size_t entry_count;
    double *sizes; /* of the file's blocks, and negative for diagonal ones */
    size_t blocks;
} sdp;

sdp read_sdpa(const char *path);
void free_sdp(const sdp *p);

/* Writes unit * x, with a line "block row column value" for each entry of the upper triangles. */
void write_solution(const char *path, const sdp *p, const float *x, double unit);

void require(bool ok, const char *what);
void *zeros(size_t count, size_t size);

#endif
