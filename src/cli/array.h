/* A row-major array of floats or doubles on the host. */
#ifndef CLI_ARRAY_H
#define CLI_ARRAY_H

#include <eigenkiln/eigenkiln.h>

enum {
    MAX_RANK = 32
};

typedef struct array {
    size_t rank;
    size_t shape[MAX_RANK];
    size_t count;
    bool f64;
    bool untyped;    /* text or integers, held as doubles */
    bool f16;        /* held as floats, which a .npy file has as halves */
    double rounding; /* the relative difference that the file's type may put between equals */
    void *data;
} array;

/* Told the shape and type before the data is allocated. It may refuse them, with a message. */
typedef struct array_gate {
    bool (*admits)(const array *header, const void *user);
    const void *user;
    bool takes_bf16;
} array_gate;

/* Sets `count` from the shape. False if the bytes would overflow. */
bool array_count(array *a);

/* Refuses an array whose last two axes are not a matrix, or not a square one. */
bool check_matrices(const array *header, bool square, const char *path);

/* Fills with zeros. */
bool array_allocate(array *a, const array_gate *gate, const char *path);

/* Refuses a range of entries that rounding to the type would lose, and calls it `noun` `index`. */
bool array_check_range(const array *a, size_t first, size_t count, ekiln_dtype dtype,
                       const char *path, const char *noun, size_t index);

/* The same for each matrix, or with one axis for each row. */
bool array_check_ranges(const array *a, size_t axes, ekiln_dtype dtype, const char *path);

/* Rounds to the type. 16-bit types are held as floats. */
bool array_convert(array *a, ekiln_dtype dtype, const char *path);

static inline size_t array_bytes(const array *a)
{
    return a->count * (a->f64 ? sizeof(double) : sizeof(float));
}

static inline double array_get(const array *a, size_t i)
{
    return a->f64 ? ((const double *)a->data)[i] : ((const float *)a->data)[i];
}

static inline void array_set(array *a, size_t i, double value)
{
    if (a->f64)
        ((double *)a->data)[i] = value;
    else
        ((float *)a->data)[i] = (float)value;
}

/* The largest magnitude among the finite entries of a range. */
double array_largest(const array *a, size_t first, size_t count);

#endif
