/* Every operation on one named profile's kernels, with its vendor's instructions emulated. */
#include "src/blas/tiling.h"
#include "tests/kernelgen/operations.h"
#include "tests/ops/symm/products.h"

static void the_filter_projects(void **state)
{
    (void)state;
    const kg_matrix_units units = emulated_profile()->units;
    if (units.f16) {
        filter(150, EKILN_PRECISION_HALF, EKILN_ENGINE_MATRIX_UNITS, 2e-3);
        filter(100, EKILN_PRECISION_SPLIT, EKILN_ENGINE_MATRIX_UNITS, 1e-5);
    } else {
        filter(150, EKILN_PRECISION_SINGLE, EKILN_ENGINE_TILED, 1e-5);
    }
    if (units.f64)
        filter(100, EKILN_PRECISION_DOUBLE, EKILN_ENGINE_MATRIX_UNITS, 1e-11);
    else if (emulated_profile()->has_f64)
        filter(150, EKILN_PRECISION_DOUBLE, EKILN_ENGINE_TILED, 1e-11);
}

/* The number of compute units steers a product to each size of tile. */
static void multiply_in_tiles(ek_tile_size size, ekiln_dtype dtype, unsigned units, size_t order,
                              size_t other)
{
    kg_profile *profile = emulated_profile();
    const unsigned real_units = profile->compute_units;
    profile->compute_units = units;
    assert_int_equal(ek_tile_size_for(profile, &(ek_general){0, order, other, order, 1}), size);
    multiply(EKILN_SYMM_MATRIX_UNITS, dtype, order, other, 6);
    profile->compute_units = real_units;
}

static void symm_multiplies_on_matrix_units(void **state)
{
    (void)state;
    const kg_profile *profile = emulated_profile();
    if (!profile->units.f16)
        skip();
    /* These numbers include subnormal ones, and the bound does not allow for losing them. */
    if (profile->units_flush_subnormals) {
        product p = {EKILN_SYMM_OPTIONS_INIT};
        p.options.dtype = EKILN_F16;
        draw_product(&p, 136, 70, &(uint64_t){1});
        assert_int_equal(run_and_check(device.context, &p), EKILN_SYMM_TILED);
    } else {
        multiply_in_tiles(EK_LARGE_TILE, EKILN_F16, 1, 248, 128);
        multiply_in_tiles(EK_MEDIUM_TILE, EKILN_F16, 1, 136, 70);
        multiply_in_tiles(EK_SMALL_TILE, EKILN_BF16, 99, 100, 33);
    }
    if (kg_general_mma(profile, KG_ELEMENT_F64))
        multiply_in_tiles(EK_MEDIUM_TILE, EKILN_F64, 1, 100, 70);
}

static void symm_multiplies_on_fmas(void **state)
{
    (void)state;
    multiply(EKILN_SYMM_TILED, EKILN_F32, 70, 45, 6);
    multiply(EKILN_SYMM_SUB_GROUP, EKILN_F32, 13, 9, 6);
}

static void jacobi_decomposes(void **state)
{
    (void)state;
    decompose(14, 11, EKILN_SVD_JACOBI);
}

static void the_dense_solvers_decompose(void **state)
{
    (void)state;
    decompose(70, 1, EKILN_SVD_BIDIAGONAL);
}

static void a_batch_projects(void **state)
{
    (void)state;
    project_batch(14, 11);
}

static void hadamard_transforms(void **state)
{
    (void)state;
    transform(512, 5, EKILN_F32);
    transform((size_t)20 * 64, 3, EKILN_F16);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        EMULATED_TEST(the_filter_projects),         EMULATED_TEST(symm_multiplies_on_matrix_units),
        EMULATED_TEST(symm_multiplies_on_fmas),     EMULATED_TEST(jacobi_decomposes),
        EMULATED_TEST(the_dense_solvers_decompose), EMULATED_TEST(a_batch_projects),
        EMULATED_TEST(hadamard_transforms),
    };
    const char *profile = argc == 2 ? argv[1] : "";
    choose_profile(profile, strcmp(profile, "amd-gfx90a") == 0 ? FLUSHING : FAITHFUL);
    return cmocka_run_group_tests(tests, open_test_context, close_emulation);
}
