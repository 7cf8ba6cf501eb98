/* One named profile's kernels, with its vendor's instructions emulated. */
#include "kernelgen/gemm/strided_kernels.h"
#include "src/blas/packed.h"
#include "src/blas/strided.h"
#include "tests/blas/sliced_trial.h"
#include "tests/kernelgen/operations.h"
#include "tests/ops/gemm/trial.h"
#include "tests/ops/polar/trial.h"
#include "tests/ops/power/trial.h"
#include "tests/ops/symm/products.h"

static void the_filter_projects_on_matrix_units(void **state)
{
    (void)state;
    const kg_profile *profile = emulated_profile();
    filter(150, EKILN_PRECISION_HALF, EKILN_ENGINE_MATRIX_UNITS, 2e-3);
    filter(100, EKILN_PRECISION_SPLIT, EKILN_ENGINE_MATRIX_UNITS, 1e-5);
    if (profile->units[KG_F64])
        filter(100, EKILN_PRECISION_DOUBLE, EKILN_ENGINE_MATRIX_UNITS, 1e-11);
    if (profile->has_f64)
        filter(90, EKILN_PRECISION_SLICED, EKILN_ENGINE_MATRIX_UNITS, 1e-4);
    assert_ptr_equal(filter_kernel(device.context, EKILN_ENGINE_AUTO, EKILN_PRECISION_HALF, true),
                     profile->wgmma ? &EK_PACKED_WGMMA : &EK_PACKED_MMA);
}

static void a_root_is_iterated_in_split_precision(void **state)
{
    (void)state;
    emulated_profile();
    power_trial t = new_power_trial(100, 1, EKILN_F32, 0.5);
    t.context = device.context;
    t.options.method = EKILN_POWER_ITERATION;
    t.parameters.rtol = 1e-3;
    assert_power(&t, NULL, conditioned_batch(&t, 5, 300));
    assert_true(t.report.iterated == 1 && t.report.widened == 0);
}

static void polar_steps_stay_packed(void **state)
{
    (void)state;
    emulated_profile();
    polar_trial t = steps_trial_of(EKILN_F16, 130, 70, 2, 2);
    t.context = device.context;
    t.adjust = pack_at_any_size;
    run_polar(&t, gaussian_input(&t, 1));
    assert_steps(&t, 0, 0.01);
    assert_steps(&t, 1, 0.01);
    free_polar(&t);
}

/* The loops are those of real matrices, and the other precisions differ alike on all profiles. */
static void the_filter_projects_hermitian_matrices(void **state)
{
    (void)state;
    filter_complex(70, EKILN_PRECISION_HALF, EKILN_ENGINE_MATRIX_UNITS, 2e-3);
    if (!emulated_profile()->wgmma)
        return;
    filter_complex(50, EKILN_PRECISION_SPLIT, EKILN_ENGINE_MATRIX_UNITS, 1e-5);
    filter_complex(50, EKILN_PRECISION_DOUBLE, EKILN_ENGINE_MATRIX_UNITS, 1e-11);
    filter_complex(45, EKILN_PRECISION_SLICED, EKILN_ENGINE_MATRIX_UNITS, 1e-4);
}

/* The number of compute units steers a product to each size of tile. */
static void multiply_in_tiles(ek_tile_size size, ekiln_dtype dtype, unsigned units, size_t order,
                              size_t other)
{
    kg_profile *profile = emulated_profile();
    const unsigned real_units = profile->compute_units;
    const ek_product like = product_like((kg_type)dtype, order, other, order, 1);
    profile->compute_units = units;
    assert_int_equal(EK_STRIDED_MMA.usual_variant(profile, &like), size);
    multiply(EKILN_SYMM_MATRIX_UNITS, dtype, order, other, 6);
    profile->compute_units = real_units;
}

static void symm_multiplies_on_matrix_units(void **state)
{
    (void)state;
    const kg_profile *profile = emulated_profile();
    /* These numbers include subnormal ones, and the bound does not allow for losing them. */
    if (profile->units_flush_subnormals) {
        symm_trial p = {EKILN_SYMM_OPTIONS_INIT};
        p.options.dtype = EKILN_F16;
        draw_product(&p, 136, 70, &(uint64_t){1});
        assert_int_equal(run_and_check(device.context, &p), EKILN_SYMM_TILED);
    } else {
        multiply_in_tiles(EK_LARGE_TILE, EKILN_F16, 1, 248, 128);
        multiply_in_tiles(EK_MEDIUM_TILE, EKILN_F16, 1, 136, 70);
        multiply_in_tiles(EK_SMALL_TILE, profile->units[KG_BF16] ? EKILN_BF16 : EKILN_F16, 99, 100,
                          33);
    }
    if (kg_strided_instruction(profile, KG_F64))
        multiply_in_tiles(EK_MEDIUM_TILE, EKILN_F64, 1, 100, 70);
}

/* As large products are. */
static void general_operands_are_packed(void **state)
{
    (void)state;
    const kg_profile *profile = emulated_profile();
    if (profile->units_flush_subnormals)
        skip();
    const ek_product_kernel *kernel = profile->wgmma ? &EK_PACKED_WGMMA : &EK_PACKED_MMA;
    assert_packs(device.context, kernel, profile->units[KG_BF16] ? EKILN_BF16 : EKILN_F16,
                 EKILN_PRECISION_AUTO, 110, 3);
    if (profile->wgmma) {
        assert_packs(device.context, kernel, EKILN_F32, EKILN_PRECISION_SPLIT, 110, 3);
        assert_packs_if_there_is_room(device.context, kernel);
    }
}

static void products_are_sliced_on_matrix_units(void **state)
{
    (void)state;
    kg_profile *profile = emulated_profile();
    skip_without_f64();
    /* Arc has no f64, but a GPU with its instruction may. */
    const bool had_f64 = profile->has_f64;
    profile->has_f64 = true;
    const ek_product_kernel *kernel = profile->wgmma ? &EK_SLICED_WGMMA : &EK_SLICED_MMA;
    assert_slices(device.context, kernel, (sliced_trial){139, 3, false, 1.5, -2, .steps = 1});
    for (unsigned slices = 4; slices <= KG_MOST_SLICES; slices++)
        assert_slices(device.context, kernel, (sliced_trial){125, slices, slices != 5});
    profile->has_f64 = had_f64;
}

static void hadamard_transforms_on_matrix_units(void **state)
{
    (void)state;
    const kg_profile *profile = emulated_profile();
    if (profile->units_flush_subnormals)
        skip();
    assert_int_equal(transform((size_t)36 * 32, 5, EKILN_F16), EKILN_ENGINE_MATRIX_UNITS);
    assert_int_equal(transform_with_signs(36, 21, EKILN_F16, false), EKILN_ENGINE_MATRIX_UNITS);
    if (profile->units[KG_BF16])
        assert_int_equal(transform((size_t)172 * 32, 2, EKILN_F32), EKILN_ENGINE_MATRIX_UNITS);
}

/* The test above has each instruction's layout, so one profile will do for these. */
static void hadamard_signs_and_passes_on_matrix_units(void **state)
{
    (void)state;
    if (emulated_profile()->nvidia_sm != 80)
        skip();
    assert_int_equal(transform_with_signs((size_t)428 * 16, EKILN_HADAMARD_ROWS, EKILN_F16, false),
                     EKILN_ENGINE_MATRIX_UNITS);
    assert_int_equal(transform_with_signs((size_t)36 * 64, 9, EKILN_F32, true),
                     EKILN_ENGINE_MATRIX_UNITS);
}

static void the_filter_projects_on_fmas(void **state)
{
    (void)state;
    if (emulated_profile()->has_f64)
        filter(150, EKILN_PRECISION_DOUBLE, EKILN_ENGINE_TILED, 1e-11);
    else
        filter(150, EKILN_PRECISION_SINGLE, EKILN_ENGINE_TILED, 1e-5);
    prove_definite(150);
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
    decompose(17, 11, EKILN_SVD_JACOBI); /* its ring leaves out a pair */
    decompose_complex(9, 5, EKILN_SVD_JACOBI);
}

static void the_dense_solvers_decompose(void **state)
{
    (void)state;
    decompose(70, 3, EKILN_SVD_BIDIAGONAL);
    decompose_complex(100, 1, EKILN_SVD_BIDIAGONAL);
    find_largest(70, 3, EKILN_EIGH_TRIDIAGONAL);
}

static void a_batch_projects(void **state)
{
    (void)state;
    project_batch(17, 11);
    project_complex_batch(9, 11);
    repair_batch(17, 11);
}

static void hadamard_transforms(void **state)
{
    (void)state;
    transform(512, 5, EKILN_F32);
    transform((size_t)20 * 64, 3, EKILN_F16);
    transform_with_signs(256, EKILN_HADAMARD_ROWS, EKILN_F16, false);
}

/* After the profile, "units" asks for the tests of its instructions, and "lanes" for the rest. */
int main(int argc, char **argv)
{
    const struct CMUnitTest units[] = {
        EMULATED_TEST(the_filter_projects_on_matrix_units),
        EMULATED_TEST(a_root_is_iterated_in_split_precision),
        EMULATED_TEST(polar_steps_stay_packed),
        EMULATED_TEST(the_filter_projects_hermitian_matrices),
        EMULATED_TEST(symm_multiplies_on_matrix_units),
        EMULATED_TEST(general_operands_are_packed),
        EMULATED_TEST(products_are_sliced_on_matrix_units),
        EMULATED_TEST(hadamard_transforms_on_matrix_units),
        EMULATED_TEST(hadamard_signs_and_passes_on_matrix_units),
    };
    const struct CMUnitTest lanes[] = {
        EMULATED_TEST(the_filter_projects_on_fmas),
        EMULATED_TEST(symm_multiplies_on_fmas),
        EMULATED_TEST(jacobi_decomposes),
        EMULATED_TEST(the_dense_solvers_decompose),
        EMULATED_TEST(a_batch_projects),
        EMULATED_TEST(hadamard_transforms),
    };
    const char *profile = argc == 3 ? argv[1] : "";
    choose_profile(profile, strcmp(profile, "amd-gfx90a") == 0 ? FLUSHING : FAITHFUL);
    return strcmp(argv[2], "units") == 0
               ? cmocka_run_group_tests(units, open_test_context, close_emulation)
               : cmocka_run_group_tests(lanes, open_test_context, close_emulation);
}
