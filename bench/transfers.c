/* What host arrays add to a projection, beside a plain upload and download. */
#include "bench/bench.h"

#include <string.h>

typedef struct transfer_run {
    const bench *b;
    ekiln_psd *plan;
    ekiln_psd_tolerance tolerance;
    ekiln_view a, result;
    void *host_a, *host_result;
    size_t bytes;
} transfer_run;

static void run_on_device(void *user)
{
    const transfer_run *r = user;
    REQUIRE(!ekiln_psd_run(r->plan, NULL, &r->a, &r->result, &r->tolerance, NULL));
}

static void run_on_host(void *user)
{
    const transfer_run *r = user;
    REQUIRE(!ekiln_psd_run_host(r->plan, NULL, r->host_a, EKILN_DENSE, r->host_result, EKILN_DENSE,
                                &r->tolerance, NULL));
}

static void copy_plainly(void *user)
{
    const transfer_run *r = user;
    REQUIRE(!clEnqueueWriteBuffer(r->b->queue, r->a.buffer, CL_TRUE, 0, r->bytes, r->host_a, 0,
                                  NULL, NULL) &&
            !clEnqueueReadBuffer(r->b->queue, r->result.buffer, CL_TRUE, 0, r->bytes,
                                 r->host_result, 0, NULL, NULL));
}

/* A run repeats, so its result must be the device's to the bit. */
static void print_added(transfer_run *r, double on_device, double plain, const void *wanted)
{
    memset(r->host_result, 0, r->bytes);
    const double added = median_ms(NULL, run_on_host, r) - on_device;
    REQUIRE(memcmp(r->host_result, wanted, r->bytes) == 0);
    printf(" %.2f | %.1f |", added, plain / added);
}

static void print_row(const bench *b, size_t n, bool f64)
{
    double *a = gaussian_matrix(n, 1);
    transfer_run r = {b,
                      NULL,
                      {sizeof r.tolerance, 1e-3},
                      EKILN_VIEW_INIT(device_copy(b, a, n * n, f64)),
                      EKILN_VIEW_INIT(device_copy(b, a, n * n, f64)),
                      typed_copy(a, n * n, f64),
                      new_doubles(n * n),
                      n * n * (f64 ? 8 : 4)};
    ekiln_psd_options options = EKILN_PSD_OPTIONS_INIT;
    options.order = n;
    options.dtype = f64 ? EKILN_F64 : EKILN_F32;
    REQUIRE(!ekiln_psd_create(b->context, &options, &r.plan));
    const double on_device = median_ms(NULL, run_on_device, &r);
    const double plain = median_ms(NULL, copy_plainly, &r);
    const void *wanted = memcpy(a, r.host_result, r.bytes);
    printf("| %zu | f%d | %.2f | %.2f |", n, f64 ? 64 : 32, on_device, plain);
    print_added(&r, on_device, plain, wanted);

    void *pageable[] = {r.host_a, r.host_result};
    REQUIRE(!ekiln_host_allocate(b->context, r.bytes, &r.host_a) &&
            !ekiln_host_allocate(b->context, r.bytes, &r.host_result));
    memcpy(r.host_a, pageable[0], r.bytes);
    print_added(&r, on_device, plain, wanted);
    putchar('\n');
    ekiln_host_free(b->context, r.host_a);
    ekiln_host_free(b->context, r.host_result);
    ekiln_psd_destroy(r.plan);
    clReleaseMemObject(r.a.buffer);
    clReleaseMemObject(r.result.buffer);
    free(pageable[0]);
    free(pageable[1]);
    free(a);
}

void transfers_table(const bench *b)
{
    puts("\n| Order | Type | On the device | A plain upload and download | Host arrays add | Ratio "
         "| "
         "Pinned ones add | Ratio |\n|---|---|---|---|---|---|---|---|");
    for (size_t n = 1024; n <= (b->device.is_gpu ? 4096 : 1024); n *= 2)
        print_row(b, n, b->device.has_f64);
}
