#include "src/blas/multiply.h"

#include "kernelgen/gemm/packed.h"
#include "src/blas/clblast.h"
#include "src/runtime/kernel.h"

#include <math.h>
#include <stdlib.h>

enum {
    BAND_ROWS = 16 /* blocks that run together share their operands in the cache */
};

double ek_guessed_speed(const kg_profile *profile, ek_method method, kg_storage storage)
{
    static const double per_unit[][KG_STORAGES] = {
        [EK_CLBLAST] = {0, 0, 2e11, 8e10},
        [EK_TILED] = {2.5e11, 2.5e11, 2.5e11, 1e11},
        [EK_MMA] = {2e12, 7e11, 0, 3.5e11},
        [EK_WGMMA] = {5e12, 1.6e12, 0, 0},
    };
    /* Those are for fast f64. Where it is slow, every method waits for the same few FMAs. */
    const double peak_of_single = 5e11;
    const double most = storage == KG_DOUBLE && profile->f64_slowdown > 2
                            ? peak_of_single / profile->f64_slowdown
                            : INFINITY;
    return profile->compute_units * fmin(per_unit[method][storage], most) /
           (profile->is_cpu ? 10 : 1);
}

double ek_method_speed(const ekiln_context *context, ek_method method, kg_storage storage)
{
    const uint32_t measured = context->tuning.rungs[storage].megaflops[method];
    return measured ? 1e6 * measured : ek_guessed_speed(&context->device.profile, method, storage);
}

static size_t lower_blocks(size_t order)
{
    const size_t side = kg_padded(order) / KG_BLOCK;
    return side * (side + 1) / 2;
}

size_t ek_multiplier_bytes(size_t order, ek_method method, kg_storage storage)
{
    return 2 * lower_blocks(order) * sizeof(cl_uint) +
           (method == EK_CLBLAST ? ek_clblast_scratch_bytes(order, storage) : 0);
}

/* Lists up to `wide_wanted` wide jobs, then narrow ones for the rest, and returns how many. */
static size_t list_jobs(size_t order, size_t wide_wanted, cl_uint *jobs)
{
    const cl_uint side = (cl_uint)(kg_padded(order) / KG_BLOCK);
    size_t count = 0;
    for (int listing_wide = 1; listing_wide >= 0; listing_wide--) {
        size_t wide_left = wide_wanted;
        for (cl_uint band = 0; band < side; band += BAND_ROWS)
            for (cl_uint col = 0; col < side; col += 2)
                for (cl_uint row = band > col ? band : col; row < band + BAND_ROWS && row < side;
                     row++) {
                    const cl_uint job = row << 16 | col << 1;
                    const bool wide = col < row && wide_left > 0;
                    wide_left -= wide;
                    if (wide != listing_wide)
                        continue;
                    jobs[count++] = job | wide;
                    if (!wide && col < row)
                        jobs[count++] = job + 2;
                }
    }
    return count;
}

/* Wide jobs are more efficient, and narrow ones fill the last round evenly. */
static const ek_job_list *jobs_for(ek_multiplier *multiplier, const ek_product *product)
{
    const bool mixed = product->method == EK_WGMMA && product->storage == KG_HALF;
    ek_job_list *list = mixed ? &multiplier->mixed_jobs : &multiplier->narrow_jobs;
    if (list->count)
        return list;
    ek_stream *stream = multiplier->stream;
    const size_t blocks = lower_blocks(multiplier->order);
    const size_t groups = multiplier->resident_groups;
    cl_uint *jobs = malloc(blocks * sizeof *jobs);
    if (!jobs) {
        ek_stream_check(stream, CL_OUT_OF_HOST_MEMORY, "list a product's blocks");
        return list;
    }
    const size_t count =
        list_jobs(multiplier->order, mixed ? (blocks + groups - 1) / groups / 2 * groups : 0, jobs);
    ek_write(stream, ek_reserve(stream, &list->buffer, blocks * sizeof *jobs), count * sizeof *jobs,
             jobs);
    free(jobs);
    list->count = stream->status == EKILN_OK ? count : 0;
    return list;
}

void ek_multiplier_resize(ek_multiplier *multiplier, size_t order)
{
    if (kg_padded(order) != kg_padded(multiplier->order))
        multiplier->narrow_jobs.count = multiplier->mixed_jobs.count = 0;
    multiplier->order = order;
}

static size_t groups_for(const ek_multiplier *multiplier, ek_method method,
                         const kg_product_spec *spec, size_t jobs)
{
    switch (method) {
    case EK_CLBLAST:
        return 4 * jobs;
    case EK_TILED:
        return kg_tiled_parts(multiplier->stream->profile, spec) * jobs;
    case EK_WGMMA:
        return jobs < multiplier->resident_groups ? jobs : multiplier->resident_groups;
    default:
        return jobs;
    }
}

kg_generator *ek_method_generator(ek_method method)
{
    static kg_generator *const generators[] = {
        [EK_CLBLAST] = kg_finish_product,
        [EK_TILED] = kg_tiled_product,
        [EK_MMA] = kg_mma_product,
        [EK_WGMMA] = kg_wgmma_product,
    };
    return generators[method];
}

static void launch_jobs(ek_multiplier *multiplier, const ek_product *product, size_t block_class,
                        size_t first, size_t count)
{
    ek_stream *stream = multiplier->stream;
    const ek_job_list *jobs = jobs_for(multiplier, product);
    const uint32_t *geometries = stream->context->tuning.rungs[product->storage].geometries;
    const kg_product_spec spec = {product->storage,
                                  product->method == EK_TILED ? geometries[block_class] : 0};
    const bool f64 = product->storage == KG_DOUBLE;
    EK_LAUNCH(stream, ek_method_generator(product->method), &spec,
              groups_for(multiplier, product->method, &spec, count), ek_uint(multiplier->order),
              ek_uint(kg_padded(multiplier->order)), ek_mem(product->a), ek_mem(product->b),
              ek_mem(product->d), ek_mem(product->c), ek_real(f64, product->alpha),
              ek_real(f64, product->beta), ek_real(f64, product->gamma),
              ek_mem(jobs->buffer.memory), ek_uint(jobs->count), ek_uint(first),
              ek_uint(first + count));
}

void ek_multiply(ek_multiplier *multiplier, const ek_product *product)
{
    ek_stream *stream = multiplier->stream;
    const size_t n = kg_padded(multiplier->order);
    const double launch_operations =
        EK_LAUNCH_SECONDS * ek_method_speed(stream->context, product->method, product->storage);
    if (product->method == EK_CLBLAST)
        ek_clblast_lower_blocks(multiplier, product, launch_operations);

    const size_t round = 2 * (size_t)stream->profile->compute_units;
    const size_t per_launch =
        round * (size_t)ceil(launch_operations / (2.0 * KG_BLOCK * KG_BLOCK * (double)(n * round)));
    const size_t total =
        jobs_for(multiplier, product)->count * (product->batch ? product->batch : 1);
    for (size_t first = 0; first < total; first += per_launch) {
        if (first > 0)
            ek_stream_pace(stream, (double)first / (double)total);
        launch_jobs(multiplier, product, ek_block_class(stream->profile, total), first,
                    total - first < per_launch ? total - first : per_launch);
    }
    /* Real runs may have other batches than a rehearsal. */
    for (size_t i = 0; stream->rehearsing && i < EK_BLOCK_CLASSES; i++)
        launch_jobs(multiplier, product, i, 0, 0);
}
