/* Calls on host arrays of doubles, transfers included, beside LAPACK. */
#include "bench/batch.h"

#include <eigenkiln/eigh.h>
#include <eigenkiln/svd.h>
#include <lapacke.h>
#include <string.h>

typedef struct host_run {
    test_batch problem;
    double *copy, *values, *u, *vt;
    ekiln_svd *svd;
    ekiln_eigh *eigh;
    ekiln_psd *psd;
} host_run;

static void run_own(void *user)
{
    const host_run *r = user;
    const size_t n = r->problem.order;
    REQUIRE(!(r->svd
                  ? ekiln_svd_run_host(r->svd, NULL, r->problem.a, n, r->values, r->u, n, r->vt, n)
              : r->eigh ? ekiln_eigh_run_host(r->eigh, NULL, r->problem.a, n, r->values, r->u, n)
                        : ekiln_psd_run_host(r->psd, NULL, r->problem.a, n, r->u, n, NULL, NULL)));
}

static void restore(void *user)
{
    const host_run *r = user;
    memcpy(r->copy, r->problem.a,
           r->problem.count * r->problem.order * r->problem.order * sizeof *r->copy);
}

static void run_lapack(void *user)
{
    const host_run *r = user;
    const int n = (int)r->problem.order;
    for (size_t i = 0; i < r->problem.count; i++) {
        double *a = r->copy + i * r->problem.order * r->problem.order;
        REQUIRE(!(
            r->svd ? LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', n, n, a, n, r->values, r->u, n, r->vt, n)
                   : LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', n, a, n, r->values)));
    }
}

/* LAPACK's time for a projection is that of its eigendecomposition alone. */
static double speedup(const bench *b, batch_task task, size_t count, size_t n)
{
    const size_t entries = count * n * n;
    host_run r = {gaussian_batch(task, count, n, true), new_doubles(entries),
                  new_doubles(count * n), new_doubles(entries), new_doubles(entries)};
    ekiln_svd_options svd = EKILN_SVD_OPTIONS_INIT;
    ekiln_eigh_options eigh = EKILN_EIGH_OPTIONS_INIT;
    ekiln_psd_options psd = EKILN_PSD_OPTIONS_INIT;
    svd.rows = svd.columns = eigh.order = psd.order = n;
    svd.batch = eigh.batch = psd.batch = count;
    svd.dtype = eigh.dtype = psd.dtype = EKILN_F64;
    REQUIRE(!(task == BATCH_SVD    ? ekiln_svd_create(b->context, &svd, &r.svd)
              : task == BATCH_EIGH ? ekiln_eigh_create(b->context, &eigh, &r.eigh)
                                   : ekiln_psd_create(b->context, &psd, &r.psd)));
    const double ratio = median_ms(restore, run_lapack, &r) / median_ms(NULL, run_own, &r);
    ekiln_svd_destroy(r.svd);
    ekiln_eigh_destroy(r.eigh);
    ekiln_psd_destroy(r.psd);
    double *owned[] = {r.problem.a, r.copy, r.values, r.u, r.vt};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    return ratio;
}

void host_table(const bench *b)
{
    static const size_t sizes[][2] = {{1, 16},  {1, 32},  {1, 48},   {1, 64},   {1, 96},   {1, 128},
                                      {1, 256}, {1, 512}, {1000, 2}, {1000, 4}, {1000, 16}};
    puts("\nLAPACK's time over ours, on host arrays of doubles.\n\n| Batch × order | SVD | eigh | "
         "PSD |\n|---|---|---|---|");
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        printf("| %zu × %zu |", sizes[i][0], sizes[i][1]);
        for (batch_task task = BATCH_SVD; task <= BATCH_PSD; task++)
            printf(" %.2f |", speedup(b, task, sizes[i][0], sizes[i][1]));
        putchar('\n');
    }
}
