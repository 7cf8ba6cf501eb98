#include "src/spectral/work.h"

#include "kernelgen/spectral/measure.h"
#include "src/runtime/kernel.h"

#include <stdlib.h>
#include <string.h>

size_t ek_deflation_numbers(const ek_spectral *work)
{
    return EK_MAX_BLOCK *
           kg_most(work->probes * work->steps, (size_t)EK_LOBPCG_SETS * 3 * EK_MAX_BLOCK);
}

static size_t most_numbers(const ek_spectral *work, size_t order)
{
    const size_t sketch = 2 * work->probes * work->steps,
                 check = (size_t)KG_CHECK_TERMS * 2 * EK_CHECK_PROBES;
    return kg_most(kg_most(KG_SCAN_TERMS * kg_padded(order), kg_most(sketch, check)),
                   work->deflates ? ek_deflation_numbers(work) : 0);
}

ekiln_status ek_spectral_allocate(ek_spectral *work, size_t order)
{
    const size_t nodes = work->probes * work->steps;
    work->filter.stream = work->stream;
    work->blas = (ek_blas){work->stream, .sizes_vary = true};
    work->host_numbers = malloc(most_numbers(work, order) * sizeof *work->host_numbers);
    work->coefficients = malloc(2 * nodes * sizeof *work->coefficients);
    work->spectrum.nodes = malloc(nodes * sizeof *work->spectrum.nodes);
    return work->host_numbers && work->coefficients && work->spectrum.nodes ? EKILN_OK
                                                                            : EK_FAIL_HOST_MEMORY();
}

void ek_spectral_expect_compact(ek_spectral *work, size_t order)
{
    work->blas.expansion_room = kg_most(order * order / 8, 3 * order);
    work->blas.lent_expansion = &work->filter.scratch;
}

void ek_spectral_free(ek_spectral *work)
{
    free(work->host_numbers);
    free(work->coefficients);
    free(work->spectrum.nodes);
}

uint64_t ek_spectral_bytes(const ek_spectral *work, size_t order)
{
    const size_t blocks = work->deflates ? 2 * EK_LOBPCG_SETS * EK_MAX_BLOCK : 0;
    return ek_vectors_bytes(KG_F32, work->probes * (work->steps + 1), order) +
           ek_vectors_bytes(KG_F32, (size_t)KG_CHECK_SETS * 2 * EK_CHECK_PROBES, order) +
           ek_vectors_bytes(kg_widest(work->stream->profile), blocks, order) +
           most_numbers(work, order) * sizeof(double);
}

cl_mem ek_numbers(ek_spectral *work, size_t count)
{
    return ek_reserve(work->stream, &work->numbers, count * sizeof(double));
}

ekiln_status ek_read_numbers(ek_spectral *work, kg_type type, size_t count)
{
    return ek_read_reals(work->stream, work->numbers.memory, type, count, work->host_numbers);
}

double ek_squared_distance(ek_spectral *work, ek_matrix x, double weight, ek_matrix y)
{
    ek_row_distances(work->stream, x, weight, NULL, y, ek_numbers(work, x.rows));
    ek_read_numbers(work, x.type, x.rows);
    double sum = 0;
    for (size_t i = 0; i < x.rows; i++)
        sum += work->host_numbers[i];
    return sum;
}

void ek_multiply_packed(ek_spectral *work, double weight, const ek_packed *a, const ek_packed *b,
                        double b_weight, const ek_packed *out)
{
    const ek_product product = ek_scaled_product(weight, a, b, b_weight, out);
    ek_gemm(&work->filter, &product);
}

ek_lapack ek_own_spaces(ek_spectral *work)
{
    ek_lapack lapack = {{work->stream, .lent_expansion = &work->blas.expansion}};
    for (ek_space space = 0; space < EK_SPACES; space++)
        lapack.spaces[space] = &work->spaces[space];
    lapack.spaces[EK_SMALL] = &work->filter.scratch;
    return lapack;
}

ekiln_status ek_scan(ek_spectral *work, const ek_matrix *a)
{
    const size_t count = KG_SCAN_TERMS * a->rows;
    const kg_measure_spec spec = {a->type, {.is_compact = a->is_compact}};
    EK_LAUNCH(work->stream, kg_scan, &spec, a->rows >> a->is_compact, ek_uint(a->rows),
              EK_TRIANGLE_ARGS(*a), ek_mem(ek_numbers(work, count)));
    EK_TRY(ek_read_numbers(work, a->type, count));
    double *terms = work->host_numbers;
    for (size_t at = 0; a->is_compact && at < count; at += (size_t)2 * KG_SCAN_TERMS)
        memcpy(terms + at + KG_SCAN_TERMS, terms + at, KG_SCAN_TERMS * sizeof *terms);
    return EKILN_OK;
}
