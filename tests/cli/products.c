/* eigenkiln symm and eigenkiln gemm. */
#include "src/cli/files.h"
#include "tests/support/command.h"

static void put_array(const char *path, array a, const double *values)
{
    assert_true(array_count(&a) && array_allocate(&a, NULL, path));
    for (size_t i = 0; i < a.count; i++)
        array_set(&a, i, values[i]);
    assert_true(save_array(path, &a));
    free(a.data);
}

static void assert_result(array wanted, const double *values)
{
    array a;
    assert_true(load_array("out.npy", NULL, &a));
    assert_true(a.rank == wanted.rank && a.f64 == wanted.f64 && a.f16 == wanted.f16);
    assert_memory_equal(a.shape, wanted.shape, a.rank * sizeof *a.shape);
    for (size_t i = 0; i < a.count; i++)
        assert_true(array_get(&a, i) == values[i]);
    free(a.data);
}

static const array SQUARE = {2, {2, 2}}, TWO_SQUARES = {3, {2, 2, 2}};

static int put_files(void **state)
{
    (void)state;
    put_array("lower.npy", SQUARE, (double[]){1, NAN, 2, 3});
    put_array("a.npy", SQUARE, (double[]){1, 2, 2, 3});
    put_array("b.npy", SQUARE, (double[]){1, 2, 3, 4});
    put_array("nan.npy", SQUARE, (double[]){NAN, NAN, NAN, NAN});
    put_array("two.npy", TWO_SQUARES, (double[]){1, 0, 0, 1, 0, 1, 1, 0});
    put_array("vector.npy", (array){1, {2}}, (double[]){1, -1});
    put_array("wide.npy", (array){2, {1, 2}}, (double[]){1, -1});
    return 0;
}

static void options_follow_blas(void **state)
{
    (void)state;
    expect("symm lower.npy b.npy -o out.npy --uplo lower --beta 0 --c nan.npy", 0,
           "1 product of 2 x 2 in f32");
    assert_result(SQUARE, (double[]){7, 10, 11, 16});
    expect("symm a.npy b.npy -o out.npy --side right --alpha 2 --variant plain --json", 0,
           "\"variant\": \"plain\"");
    assert_result(SQUARE, (double[]){10, 16, 22, 36});
    expect("symm nan.npy nan.npy -o out.npy --alpha 0 --beta 2 --c b.npy --repeat 3", 0, "");
    assert_result(SQUARE, (double[]){2, 4, 6, 8});
    expect("symm b.npy b.npy -o out.npy --symmetrize --alpha -2", 0, "");
    assert_result(SQUARE, (double[]){-17, -24, -29, -42});
    expect("symm a.npy nan.npy -o out.npy", 0, "4 of the result's 4 entries are NaN");
}

static void shapes_and_types_follow_numpy(void **state)
{
    (void)state;
    expect("symm a.npy two.npy -o out.npy", 0, "2 products");
    assert_result(TWO_SQUARES, (double[]){1, 2, 2, 3, 2, 1, 3, 2});
    expect("symm two.npy b.npy -o out.npy", 0, "");
    assert_result(TWO_SQUARES, (double[]){1, 2, 3, 4, 3, 4, 1, 2});
    expect("symm two.npy vector.npy -o out.npy", 0, "");
    assert_result(SQUARE, (double[]){1, -1, -1, 1});
    expect("symm a.npy vector.npy -o out.npy --side right --dtype f16", 0, "f16");
    assert_result((array){1, {2}, .f16 = true}, (double[]){-1, -1});
    put_text("a.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n3\n");
    expect("symm a.mtx wide.npy -o out.npy --side right", 0, ekiln_dtype_name(widest_dtype()));
    assert_result((array){2, {1, 2}, .f64 = test_device.has_f64}, (double[]){-1, -1});
    put_array("empty.npy", (array){2, {2, 0}}, (double[]){0});
    expect("symm a.npy empty.npy -o out.npy", 0, "");
    assert_result((array){2, {2, 0}}, (double[]){0});
}

static void gemm_is_numpys_matmul(void **state)
{
    (void)state;
    put_array("tall.npy", (array){2, {3, 2}}, (double[]){1, 2, 3, 4, 5, 6});
    expect("gemm tall.npy b.npy -o out.npy --alpha 2 --beta -1 --c tall.npy", 0,
           "1 product of 3 x 2 in f32");
    assert_result((array){2, {3, 2}}, (double[]){13, 18, 27, 40, 41, 62});
    expect("gemm wide.npy two.npy -o out.npy --json", 0, "\"engine\": \"tiled\"");
    assert_result((array){3, {2, 1, 2}}, (double[]){1, -1, -1, 1});
    expect("gemm vector.npy b.npy -o out.npy", 0, "");
    assert_result((array){1, {2}}, (double[]){-2, -2});
    expect("gemm vector.npy vector.npy -o out.npy", 0, "");
    assert_result((array){0}, (double[]){2});
    put_array("none.npy", (array){2, {2, 0}}, (double[]){0});
    put_array("no_rows.npy", (array){2, {0, 2}}, (double[]){0});
    expect("gemm none.npy no_rows.npy -o out.npy", 0, "");
    assert_result(SQUARE, (double[]){0, 0, 0, 0});
    expect("gemm b.npy tall.npy -o out.npy", 1, "B has 3 rows, and A on its left has 2 columns");
    expect("gemm b.npy b.npy -o out.npy --dtype f16 --precision split", 1, "split for f32");
    expect("gemm b.npy b.npy -o out.npy --dtype f16 --alpha 1e4", 3, "overflow");
}

static void refusals_leave_the_output_alone(void **state)
{
    (void)state;
    put_array("out.npy", SQUARE, (double[]){5, 6, 7, 8});
    put_array("one.npy", (array){3, {1, 2, 2}}, (double[]){5, 6, 7, 8});
    expect("symm b.npy b.npy -o out.npy", 1, "--uplo");
    expect("symm wide.npy b.npy -o out.npy", 1, "must be square");
    expect("symm a.npy wide.npy -o out.npy", 1, "B has 1 rows");
    expect("symm two.npy one.npy -o out.npy", 1, "axes differ");
    expect("symm a.npy b.npy -o out.npy --beta 1 --c wide.npy", 1, "shape of the product");
    expect("symm a.npy b.npy -o out.npy --engine clblast", 1, "not available");
    expect("symm a.npy b.npy -o out.npy --alpha 1e99", 1, "range of f32");
    expect("symm a.npy b.npy -o out.npy --beta 1", 2, "go together");
    expect("symm a.npy b.npy -o out.npy --c b.npy", 2, "go together");
    expect("symm a.npy b.npy -o out.npy --engine matrix-units --variant thin", 2, "disagree");
    expect("symm a.npy b.npy", 2, "-o must");
    assert_result(SQUARE, (double[]){5, 6, 7, 8});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(options_follow_blas, put_files),
        cmocka_unit_test_setup(shapes_and_types_follow_numpy, put_files),
        cmocka_unit_test_setup(gemm_is_numpys_matmul, put_files),
        cmocka_unit_test_setup(refusals_leave_the_output_alone, put_files),
    };
    return RUN_IN_FOLDER(tests, argc, argv);
}
