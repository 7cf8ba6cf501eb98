/* Approximates the matrix in a Matrix Market or .npy file by ones of low rank, and prints each
 * one's error: as measured, and as the singular values that were left out predict it. */
#include "src/cli/files.h"

#include <eigenkiln/svd.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct factors {
    array values, u, vt;
} factors;

static bool allocate(array *a, size_t rows, size_t columns, bool f64)
{
    *a = (array){.rank = 2, .shape = {rows, columns}, .f64 = f64};
    return array_count(a) && array_allocate(a, NULL, "a factor");
}

static bool decompose(const char *path, array *a, factors *f)
{
    ekiln_context *context = NULL;
    ekiln_svd *plan = NULL;
    ekiln_device_info device = EKILN_DEVICE_INFO_INIT;
    ekiln_svd_options options = EKILN_SVD_OPTIONS_INIT;
    const size_t rows = options.rows = a->shape[0];
    const size_t columns = options.columns = a->shape[1];
    const size_t k = rows < columns ? rows : columns;

    ekiln_status status = ekiln_context_create(NULL, &context);
    if (status == EKILN_OK)
        status = ekiln_context_describe(context, &device);
    options.dtype = a->f64 && device.has_f64 ? EKILN_F64 : EKILN_F32;
    const bool ready = status == EKILN_OK && array_convert(a, options.dtype, path) &&
                       allocate(&f->values, 1, k, a->f64) && allocate(&f->u, rows, k, a->f64) &&
                       allocate(&f->vt, k, columns, a->f64);
    if (ready)
        status = ekiln_svd_create(context, &options, &plan);
    if (ready && status == EKILN_OK)
        status = ekiln_svd_run_host(plan, NULL, a->data, EKILN_DENSE, f->values.data, f->u.data,
                                    EKILN_DENSE, f->vt.data, EKILN_DENSE);
    if (status != EKILN_OK)
        fprintf(stderr, "%s: %s\n", ekiln_status_name(status), ekiln_last_error());
    ekiln_svd_destroy(plan);
    ekiln_context_destroy(context);
    return ready && status == EKILN_OK;
}

/* Of the entries from `first` on, over `unit`, which keeps their squares in range. */
static double norm_from(const array *a, size_t first, double unit)
{
    double squares = 0;
    for (size_t i = first; i < a->count; i++)
        squares += (array_get(a, i) / unit) * (array_get(a, i) / unit);
    return sqrt(squares);
}

/* Takes one term after another from `a`. */
static void print_errors(array *a, const factors *f, size_t highest_rank)
{
    const size_t columns = a->shape[1];
    const size_t k = f->values.count;
    const double largest = k ? array_get(&f->values, 0) : 0;
    const double whole = norm_from(&f->values, 0, largest);
    puts("rank  singular value  relative error     predicted");
    for (size_t r = 0; r < k && r < highest_rank && largest > 0; r++) {
        const double value = array_get(&f->values, r);
        for (size_t i = 0; i < a->shape[0]; i++) {
            const double weight = value * array_get(&f->u, i * k + r);
            for (size_t j = 0, at = i * columns; j < columns; j++, at++)
                array_set(a, at, array_get(a, at) - weight * array_get(&f->vt, r * columns + j));
        }
        printf("%4zu  %14.6e  %14.6e  %12.6e\n", r + 1, value, norm_from(a, 0, largest) / whole,
               norm_from(&f->values, r + 1, largest) / whole);
    }
}

int main(int argc, char **argv)
{
    char *end = NULL;
    const long long highest_rank = argc == 3 ? strtoll(argv[2], &end, 10) : 1LL << 31;
    if (argc < 2 || argc > 3 || highest_rank < 1 || (end && *end)) {
        fputs("Usage: low_rank FILE [HIGHEST_RANK]\n", stderr);
        return 2;
    }
    array a = {0};
    factors f = {0};
    bool ok = load_array(argv[1], NULL, &a);
    if (ok && a.rank != 2) {
        fprintf(stderr, "%s does not hold one matrix\n", argv[1]);
        ok = false;
    }
    ok = ok && decompose(argv[1], &a, &f);
    if (ok)
        print_errors(&a, &f, (size_t)highest_rank);
    free(a.data);
    free(f.values.data);
    free(f.u.data);
    free(f.vt.data);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
