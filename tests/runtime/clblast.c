/* A CLBlast whose kernel for large products is wrong, as it is with some tunings for Intel Arc. */
#include "tests/runtime/mock.h"
#include "tests/support/profiles.h"

#include <clblast_c.h>

static int large_calls;

MOCK(CLBlastStatusCode, CLBlastSgemmWithTempBuffer,
     (CLBlastLayout layout, CLBlastTranspose a_form, CLBlastTranspose b_form, size_t m, size_t n,
      size_t k, float alpha, cl_mem a, size_t a_offset, size_t a_leading, cl_mem b, size_t b_offset,
      size_t b_leading, float beta, cl_mem c, size_t c_offset, size_t c_leading,
      cl_command_queue *queue, cl_event *event, cl_mem scratch))
{
    /* Only that kernel needs scratch, and ragged sizes make sure that it does. */
    size_t bytes = 0;
    CLBlastSGemmTempBufferSize(layout, a_form, b_form, m + 1, n + 1, k + 1, 0, m + 1, 0, n + 1, 0,
                               n + 1, queue, &bytes);
    large_calls += bytes > 0;
    /* Leaving the zeros in c is wrong enough, and spares compiling that kernel. */
    return bytes > 0
               ? CLBlastSuccess
               : REAL(CLBlastSgemmWithTempBuffer)(layout, a_form, b_form, m, n, k, alpha, a,
                                                  a_offset, a_leading, b, b_offset, b_leading, beta,
                                                  c, c_offset, c_leading, queue, event, scratch);
}

static void its_self_test_reaches_that_kernel(void **state)
{
    (void)state;
    int warnings = 0;
    ekiln_context *context = counting_warnings(context_without(0), &warnings);
    assert_null(filter_kernel(context, EKILN_ENGINE_CLBLAST, EKILN_PRECISION_SINGLE, true));
    assert_true(large_calls > 0);
    assert_int_equal(warnings, 1);
    ekiln_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(its_self_test_reaches_that_kernel)};
    return RUN_ON_DEVICE(tests);
}
