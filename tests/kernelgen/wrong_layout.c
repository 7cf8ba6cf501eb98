/* A table that misreads a vendor's manual costs speed, and never a result. */
#include "tests/kernelgen/emulation.h"
#include "tests/ops/symm/products.h"

/* MFMA's sums of doubles lie like this, and those of floats do not. */
static void misread_the_sums(emulation *e)
{
    begin_emulation(e, "amd-gfx942", FAITHFUL);
    e->units[KG_F16].sum_row = e->units[KG_F64].sum_row;
}

static void the_filter_takes_the_next_engine(void **state)
{
    (void)state;
    emulation e;
    misread_the_sums(&e);
    psd_trial t = new_trial(150, EKILN_F32, 2e-3);
    t.context = e.context;
    t.options.engine = EKILN_ENGINE_AUTO;
    t.options.precision = EKILN_PRECISION_HALF;
    assert_projects(&t, gaussian_matrix(150, 1));
    assert_int_equal(t.report.engine, EKILN_ENGINE_TILED);
    assert_int_equal(e.warnings, 1);
    assert_non_null(strstr(e.last_warning, "failed its self-test: a known product came out"));
    ekiln_context_destroy(e.context);
}

static void symm_takes_fmas(void **state)
{
    (void)state;
    emulation e;
    misread_the_sums(&e);
    uint64_t seed = 1;
    symm_trial p = {EKILN_SYMM_OPTIONS_INIT};
    p.options.dtype = EKILN_F16;
    draw_product(&p, 70, 45, &seed);
    assert_int_equal(run_and_check(e.context, &p), EKILN_SYMM_TILED);
    assert_int_equal(e.warnings, 1);
    assert_non_null(strstr(e.last_warning, "failed its self-test: a known product came out"));

    /* The entry for bf16 is right, and keeps its work. */
    p.options.dtype = EKILN_BF16;
    draw_product(&p, 70, 45, &seed);
    assert_int_equal(run_and_check(e.context, &p), EKILN_SYMM_MATRIX_UNITS);
    ekiln_context_destroy(e.context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_filter_takes_the_next_engine),
        cmocka_unit_test(symm_takes_fmas),
    };
    return RUN_ON_DEVICE(tests);
}
