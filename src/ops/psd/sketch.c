#include "src/ops/psd/sketch.h"

#include "kernelgen/gemm/vectors.h"
#include "kernelgen/spectral/measure.h"
#include "src/lapack/host_eigh.h"
#include "src/runtime/kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

ekiln_status ek_scan(ekiln_psd *plan, const ek_operand *a)
{
    const size_t count = KG_SCAN_TERMS * a->order;
    const kg_measure_spec spec = {.f64 = a->f64};
    EK_LAUNCH(&plan->stream, kg_scan, &spec, a->order, ek_uint(a->order), ek_mem(a->view.buffer),
              ek_ulong(a->view.offset), ek_ulong(a->view.leading), ek_uint(a->upper),
              ek_mem(ek_plan_numbers(plan, count)));
    return ek_plan_read_numbers(plan, a->f64, count);
}

static size_t sketch_steps(const ekiln_psd *plan)
{
    return plan->options.sketch_steps < plan->order ? plan->options.sketch_steps : plan->order;
}

static ek_vectors sketch_basis(ekiln_psd *plan)
{
    return ek_vectors_reserve(&plan->stream, &plan->basis, plan->order, false,
                              plan->options.sketch_probes * (sketch_steps(plan) + 1));
}

ekiln_status ek_sketch(ekiln_psd *plan, const ek_packed *matrix, uint64_t seed)
{
    ek_stream *stream = &plan->stream;
    const size_t order = plan->order;
    const size_t probes = plan->options.sketch_probes;
    const size_t steps = sketch_steps(plan);
    const ek_vectors basis = sketch_basis(plan);
    cl_mem coefficients = ek_plan_numbers(plan, 2 * probes * steps);
    const kg_vectors_spec spec = {0};

    ek_fill_probes(stream, ek_slice(basis, 0, probes), seed, 1 / sqrt((double)order));
    for (size_t step = 0; step < steps; step++) {
        ek_apply_packed(stream, matrix, ek_slice(basis, step * probes, probes), 1,
                        ek_slice(basis, (step + 1) * probes, probes));
        EK_LAUNCH(stream, kg_lanczos, &spec, probes, ek_uint(order), ek_uint(kg_padded(order)),
                  ek_uint(step), ek_mem(basis.memory), ek_mem(coefficients));
    }
    EK_TRY(ek_read_reals(stream, coefficients, false, 2 * probes * steps, plan->lanczos));
    ek_spectrum_estimate(&plan->spectrum, order, plan->lanczos, probes, steps);
    return EKILN_OK;
}

/* Each probe serves every probes-th vector, and mixes its Ritz vectors differently for each. */
static void mix_probe(const ekiln_psd *plan, size_t probe, double cut, size_t count,
                      double *vectors, double *weights)
{
    const size_t probes = plan->options.sketch_probes;
    double values[EK_MAX_STEPS];
    double off[EK_MAX_STEPS];
    const size_t size =
        ek_probe_tridiagonal(plan->lanczos, probes, sketch_steps(plan), probe, values, off);
    for (size_t i = 0; i < size * size; i++)
        vectors[i] = i % (size + 1) == 0;
    ek_eigh_tridiagonal(size, values, off, vectors, size);
    for (size_t j = probe; j < count; j += probes)
        for (size_t i = 0; i < size; i++) {
            const double share =
                fabs(values[i]) > cut ? sin((double)((i + 1) * (i + 2) * (j + 1))) : 0;
            for (size_t step = 0; step < size; step++)
                weights[(step * probes + probe) * count + j] += share * vectors[i * size + step];
        }
}

ekiln_status ek_sketch_ritz_vectors(ekiln_psd *plan, double cut, ek_vectors out)
{
    const size_t steps = sketch_steps(plan);
    const ek_vectors basis = ek_slice(sketch_basis(plan), 0, plan->options.sketch_probes * steps);
    double *vectors = malloc(steps * steps * sizeof *vectors);
    if (!vectors)
        return EK_FAIL_HOST_MEMORY();
    double *weights = memset(plan->host_numbers, 0, basis.count * out.count * sizeof *weights);
    for (size_t probe = 0; probe < plan->options.sketch_probes; probe++)
        mix_probe(plan, probe, cut, out.count, vectors, weights);
    free(vectors);

    cl_mem numbers = ek_plan_numbers(plan, ek_plan_deflation_numbers(plan));
    ek_write_reals(&plan->stream, numbers, out.f64, basis.count * out.count, weights);
    ek_combine(&plan->stream, basis, numbers, 0, out);
    return plan->stream.status;
}
