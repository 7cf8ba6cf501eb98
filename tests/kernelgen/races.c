/* One named profile's kernels at sizes that Oclgrind can interpret. It reports the races itself. */
#include "src/blas/packed.h"
#include "src/blas/sliced.h"
#include "src/blas/strided.h"
#include "src/blas/symmetric.h"
#include "src/runtime/kernel.h"
#include "tests/kernelgen/operations.h"
#include "tests/ops/eig/trial.h"

#include <eigenkiln/polar.h>

enum {
    BYTES = 256 * 256 * 8
};

typedef struct workbench {
    ek_stream stream;
    ek_buffer buffers[4];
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

/* Even stubs for instructions make zeros of zeros. */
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
    static const struct {
        ekiln_precision precision;
        size_t order;
    } cases[] = {
        {EKILN_PRECISION_HALF, 130}, {EKILN_PRECISION_SPLIT, 70}, {EKILN_PRECISION_DOUBLE, 40}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const kg_format format = ek_format_for(cases[i].precision);
        if (!emulated_profile()->units[format.type])
            continue;
        workbench w;
        open_workbench(&w);
        const ek_matrix in = ek_packed_matrix(w.in, format, cases[i].order);
        const ek_product product = {1, in, in, 1, ek_packed_matrix(w.out, format, in.rows), w.in};
        const ek_tile_list first = {w.buffers[2], in.down, in.down, 1};
        ek_blas blas = {&w.stream, .lower_tiles = {first, first}, {first, first}};
        const ek_product_kernel *kernel =
            w.stream.profile->wgmma && format.type == KG_F16 ? &EK_PACKED_WGMMA : &EK_PACKED_MMA;
        kernel->launch(&blas, &product, (ek_choice){kernel});
        if (cases[i].precision == EKILN_PRECISION_HALF) {
            const ek_matrix corner = ek_packed_rectangle(w.in, format, in.rows, 8);
            kernel->launch(&blas,
                           &(ek_product){1, corner, ek_transposed(corner), 0,
                                         ek_structured(product.c, EK_GENERAL),
                                         ek_reserve(&w.stream, &w.buffers[3], BYTES)},
                           (ek_choice){kernel});
            const ek_matrix vectors = ek_reserve_vectors(&w.stream, &w.buffers[2], KG_F32, 2, 64);
            ek_apply_packed(&w.stream, &(ek_packed){in, 1, 0, true}, ek_slice(vectors, 0, 1), 1,
                            ek_slice(vectors, 1, 1));
        }
        close_workbench(&w);
    }
}

/* One tile, whose three levels fill the panels six times. */
static void a_sliced_product(void **state)
{
    (void)state;
    if (!emulated_profile()->has_f64)
        return;
    workbench w;
    open_workbench(&w);
    const kg_format format = {KG_F64, KG_PACKED};
    const ek_matrix in = ek_packed_matrix(w.in, format, 40);
    const ek_product product = {1, in, in, 1, ek_packed_matrix(w.out, format, in.rows), w.in};
    const ek_product_kernel *kernel = w.stream.profile->wgmma ? &EK_SLICED_WGMMA : &EK_SLICED_MMA;
    ek_blas blas = {&w.stream, .slices = 3};
    kernel->launch(&blas, &product, (ek_choice){kernel});
    close_workbench(&w);
}

static void multiply_once(const ek_product_kernel *kernel, unsigned variant, kg_type type,
                          size_t rows, size_t columns, size_t depth)
{
    workbench w;
    open_workbench(&w);
    ek_blas blas = {&w.stream, .may_pack = true};
    ek_product product = product_like(type, rows, columns, depth, 1);
    product.a.memory = product.b.memory = w.in;
    product.c.memory = w.out;
    const ek_choice choice = {kernel, variant};
    if (kernel->serves(&blas, &product, choice) &&
        (!kernel->packs || ek_reserve_operands(&blas, &product)))
        kernel->launch(&blas, &product, choice);
    close_workbench(&w);
}

/* One tile each, and three steps. */
static void general_products_on_matrix_units(void **state)
{
    (void)state;
    for (ek_tile_size size = 0; size <= EK_SMALL_TILE; size += 2) {
        multiply_once(&EK_STRIDED_MMA, size, KG_F16, 32, 32, 132);
        multiply_once(&EK_STRIDED_MMA, size, KG_F64, 32, 32, 36);
    }
    multiply_once(&EK_STRIDED_MMA, EK_MEDIUM_TILE, KG_F32, 32, 32, 36);
    multiply_once(emulated_profile()->wgmma ? &EK_PACKED_WGMMA : &EK_PACKED_MMA, 0, KG_F16, 32, 32,
                  8);
}

static void general_products_on_fmas(void **state)
{
    (void)state;
    static const size_t depths[] = {36, 68, 36, 132, 36};
    for (ek_tile_size size = 0; size <= EK_SMALL_TILE; size++)
        multiply_once(&EK_STRIDED_FMA, size, KG_F32, 32, 32, depths[size]);
    multiply_once(&EK_THIN, 0, KG_F32, 32, 8, 260);
    multiply(EKILN_SYMM_TILED, EKILN_F32, 20, 9, 1);
    multiply(EKILN_SYMM_SUB_GROUP, EKILN_F32, 7, 5, 1);
}

static void the_projection(void **state)
{
    (void)state;
    filter(34, EKILN_PRECISION_SINGLE, EKILN_ENGINE_TILED, 1e-2);
    prove_definite(34);
}

static void batches_of_projections(void **state)
{
    (void)state;
    project_batch(6, 3);
    project_complex_batch(6, 3);
    repair_batch(6, 3);
}

static void jacobi(void **state)
{
    (void)state;
    decompose(6, 3, EKILN_SVD_JACOBI);
    decompose(17, 2, EKILN_SVD_JACOBI); /* its ring leaves out a pair */
    decompose(33, 1, EKILN_SVD_JACOBI);
    decompose_complex(6, 2, EKILN_SVD_JACOBI);
}

/* Without matrix units, because stubs fail their self-test. */
static void the_dense_solvers(void **state)
{
    (void)state;
    kg_profile *profile = emulated_profile();
    const kg_profile whole = *profile;
    memset(profile->units, 0, sizeof profile->units);
    decompose(34, 2, EKILN_SVD_BIDIAGONAL);
    decompose_complex(9, 2, EKILN_SVD_BIDIAGONAL);
    find_largest(9, 3, EKILN_EIGH_TRIDIAGONAL);
    *profile = whole;
}

/* A CPU's groups have one item here, so nothing else without a GPU runs these with their barriers.
 * They use no vendor's instruction, and one profile speaks for all. With little local memory, small
 * matrices take windows, in chains of two bulges. */
static void the_general_eigenproblem(void **state)
{
    (void)state;
    kg_profile *profile = emulated_profile();
    const kg_profile whole = *profile;
    if (strcmp(profile->name, "opencl-1.2") != 0)
        return;
    for (size_t type = 0; type < 2; type++) {
        const ekiln_dtype dtype = EIG_TYPES[type];
        check_families((eig_trial){device.context, dtype, EKILN_ROW_MAJOR, 5, FAMILIES}, 0);
        profile->local_bytes = 1024 * kg_bytes((kg_type)dtype);
        if (dtype == EKILN_F32) /* for a second panel, with no iteration to wait for */
            check_families((eig_trial){device.context, dtype, EKILN_COLUMN_MAJOR, 36, 1}, JORDAN);
        profile->registers = type ? whole.registers : 255; /* which widens some groups */
        check_families((eig_trial){device.context, dtype, EKILN_COLUMN_MAJOR, 15, 1}, GAUSSIAN);
        *profile = whole;
    }
}

static void hadamard(void **state)
{
    (void)state;
    transform(512, 2, EKILN_F32);
    transform(8192, 1, EKILN_F32);

    transform((size_t)20 * 16, 2, EKILN_F16);
    transform_with_signs(256, EKILN_HADAMARD_ROWS, EKILN_F16, false);
    transform_with_signs(36, EKILN_HADAMARD_ROWS, EKILN_F32, true);
    transform_with_signs(128, 11, EKILN_F16, false);
    transform_with_signs((size_t)12 * 4, 35, EKILN_F32, true);
}

/* Without matrix units too. The run measures its own result. */
static void a_polar_rotation(void **state)
{
    (void)state;
    kg_profile *profile = emulated_profile();
    const kg_profile whole = *profile;
    memset(profile->units, 0, sizeof profile->units);
    float a[6][6], u[6][6], h[6][6];
    uint64_t seed = 1;
    for (size_t i = 0; i < 36; i++)
        a[i / 6][i % 6] = (float)gaussian(&seed);
    ekiln_polar_options options = EKILN_POLAR_OPTIONS_INIT;
    options.rows = options.columns = 6;
    options.h = options.rotation = true;
    ekiln_polar *plan = NULL;
    assert_ok(ekiln_polar_create(device.context, &options, &plan));
    assert_ok(ekiln_polar_run_host(plan, NULL, a, EKILN_DENSE, u, EKILN_DENSE, h, EKILN_DENSE));
    ekiln_polar_destroy(plan);
    *profile = whole;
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

/* The arguments are those of results.c. */
int main(int argc, char **argv)
{
    const struct CMUnitTest units[] = {
        EMULATED_TEST(the_filters_products_on_matrix_units),
        EMULATED_TEST(general_products_on_matrix_units),
        EMULATED_TEST(a_sliced_product),
    };
    const struct CMUnitTest lanes[] = {
        EMULATED_TEST(general_products_on_fmas), EMULATED_TEST(the_projection),
        EMULATED_TEST(batches_of_projections),   EMULATED_TEST(jacobi),
        EMULATED_TEST(the_dense_solvers),        EMULATED_TEST(hadamard),
        EMULATED_TEST(the_general_eigenproblem), EMULATED_TEST(a_polar_rotation),
    };
    const struct CMUnitTest control[] = {EMULATED_TEST(a_known_race)};
    choose_profile(argc == 3 ? argv[1] : "", STUB);
    if (strcmp(argv[2], "known-race") == 0)
        return cmocka_run_group_tests(control, open_test_context, close_emulation);
    return strcmp(argv[2], "units") == 0
               ? cmocka_run_group_tests(units, open_test_context, close_emulation)
               : cmocka_run_group_tests(lanes, open_test_context, close_emulation);
}
