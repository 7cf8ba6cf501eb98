/* One named profile's kernels at sizes that Oclgrind can interpret. It reports the races itself. */
#include "src/blas/engine.h"
#include "src/blas/multiply.h"
#include "src/blas/operand.h"
#include "src/blas/tiling.h"
#include "src/runtime/kernel.h"
#include "tests/kernelgen/operations.h"

enum {
    BYTES = 256 * 256 * 8
};

typedef struct workbench {
    ek_stream stream;
    ek_buffer buffers[3];
    cl_mem in, out, vectors;
} workbench;

static void open_workbench(workbench *w)
{
    emulated_profile();
    *w = (workbench){0};
    assert_ok(ek_stream_create(&w->stream, device.context, UINT64_MAX));
    cl_mem *memories[] = {&w->in, &w->out, &w->vectors};
    double *zeros = new_doubles(BYTES / sizeof(double));
    for (size_t i = 0; i < 3; i++) {
        *memories[i] = ek_reserve(&w->stream, &w->buffers[i], BYTES);
        ek_write(&w->stream, *memories[i], BYTES, zeros);
    }
    free(zeros);
}

/* Even hollow instructions make zeros of zeros. */
static void close_workbench(workbench *w)
{
    uint64_t first = 1;
    assert_ok(ek_read(&w->stream, w->out, sizeof first, &first));
    assert_int_equal(first, 0);
    ek_stream_destroy(&w->stream);
}

/* Three steps, so that a set of panels is filled a second time, and only the first block. */
static void the_filters_products_on_matrix_units(void **state)
{
    (void)state;
    static const size_t orders[KG_STORAGES] = {130, 70, 0, 40};
    for (kg_storage storage = 0; storage < KG_STORAGES; storage++) {
        if (!kg_mma_for(emulated_profile(), storage))
            continue;
        workbench w;
        open_workbench(&w);
        ek_multiplier multiplier = {&w.stream, orders[storage], .narrow_jobs = {w.buffers[2], 1}};
        ek_multiply(&multiplier, &(ek_product){EK_MMA, storage, w.in, w.in, w.in, w.out, 1, 1});
        if (storage == KG_HALF) {
            const ek_vectors vectors = ek_vectors_reserve(&w.stream, &w.buffers[2], 64, false, 2);
            ek_apply_packed(&w.stream, &(ek_packed){w.in, storage, 1, 0, true},
                            ek_slice(vectors, 0, 1), 1, ek_slice(vectors, 1, 1));
        }
        close_workbench(&w);
    }
}

static void one_tile_of(kg_element element, ek_tile_size size, bool on_matrix_units)
{
    const ek_tiling tiling = ek_tiled(emulated_profile(), element, size, on_matrix_units);
    const kg_tile *tile = &tiling.spec.tile;
    const size_t depth = 2 * (tile->depth ? tile->depth : 64) + 4;
    workbench w;
    open_workbench(&w);
    ek_launch_general(&w.stream,
                      &(ek_general){element,
                                    tile->rows,
                                    tile->columns,
                                    depth,
                                    1,
                                    {w.in, 0, depth, 1},
                                    {w.in, 0, 1, tile->columns},
                                    {w.out, 0, tile->columns, 1},
                                    .alpha = 1},
                      &(ek_tiling){tiling.generator, tiling.spec});
    close_workbench(&w);
}

static void the_general_products_tiles(void **state)
{
    (void)state;
    const kg_profile *profile = emulated_profile();
    for (ek_tile_size size = 0; size <= EK_THIN_TILE; size++)
        one_tile_of(KG_ELEMENT_F32, size, false);
    for (ek_tile_size size = 0; size <= EK_SMALL_TILE; size += 2) {
        if (kg_general_mma(profile, KG_ELEMENT_F16))
            one_tile_of(KG_ELEMENT_F16, size, true);
        if (kg_general_mma(profile, KG_ELEMENT_F64))
            one_tile_of(KG_ELEMENT_F64, size, true);
    }
    if (ek_general_units_lead(profile, KG_ELEMENT_F32))
        one_tile_of(KG_ELEMENT_F32, EK_MEDIUM_TILE, true);
    multiply(EKILN_SYMM_TILED, EKILN_F32, 20, 9, 1);
    multiply(EKILN_SYMM_SUB_GROUP, EKILN_F32, 7, 5, 1);
}

static void the_projection(void **state)
{
    (void)state;
    filter(34, EKILN_PRECISION_SINGLE, EKILN_ENGINE_TILED, 1e-2);
}

static void batches_of_projections(void **state)
{
    (void)state;
    project_batch(6, 3);
}

static void jacobi(void **state)
{
    (void)state;
    decompose(6, 3, EKILN_SVD_JACOBI);
    decompose(33, 1, EKILN_SVD_JACOBI);
}

/* Without matrix units, because hollow ones fail their self-test. */
static void the_dense_solvers(void **state)
{
    (void)state;
    kg_profile *profile = emulated_profile();
    const kg_matrix_units units = profile->units;
    profile->units = (kg_matrix_units){0};
    decompose(34, 1, EKILN_SVD_BIDIAGONAL);
    profile->units = units;
}

static void hadamard(void **state)
{
    (void)state;
    transform(512, 2, EKILN_F32);
    transform(8192, 1, EKILN_F32);

    transform((size_t)20 * 16, 2, EKILN_F16);
}

static void write_race(kg_source *source, const kg_profile *profile, const void *spec)
{
    (void)profile;
    (void)spec;
    kg_begin(source, "known_race", 2);
    kg_code(source, CL(
        KERNEL void known_race(uint order, global uint *out) {
            local volatile uint pair[2];
            if (order == 0)
                return;
            pair[get_local_id(0)] = 0;
            out[get_local_id(0)] = pair[1 - get_local_id(0)];
        }
    ));
}

/* Oclgrind must report this one, or its silence on the others means nothing. */
static void a_known_race(void **state)
{
    (void)state;
    workbench w;
    open_workbench(&w);
    EK_LAUNCH(&w.stream, write_race, &(unsigned){0}, 1, ek_uint(1), ek_mem(w.vectors));
    close_workbench(&w);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        EMULATED_TEST(the_filters_products_on_matrix_units),
        EMULATED_TEST(the_general_products_tiles),
        EMULATED_TEST(the_projection),
        EMULATED_TEST(batches_of_projections),
        EMULATED_TEST(jacobi),
        EMULATED_TEST(the_dense_solvers),
        EMULATED_TEST(hadamard),
    };
    const struct CMUnitTest control[] = {EMULATED_TEST(a_known_race)};
    choose_profile(argc >= 2 ? argv[1] : "", HOLLOW);
    if (argc == 3 && strcmp(argv[2], "--known-race") == 0)
        return cmocka_run_group_tests(control, open_test_context, close_emulation);
    return cmocka_run_group_tests(tests, open_test_context, close_emulation);
}
