/* The group-level form, inside kernels as an application would write them. */
#include "tests/ops/symm/products.h"
#include "tests/support/profiles.h"

typedef struct form {
    ekiln_scope scope;
    ekiln_dtype dtype;
    size_t order, other;
    size_t items;
} form;

/* Its names are among those that the function's text uses inside. */
static const char KERNEL_FORMAT[] =
    "%s kernel void call%zu(float alpha, float beta, global %s *a, uint4 ROWS, global %s *b, uint4 "
    "real,\n"
    "                    global %s *c, uint4 finish, local %s *scratch) {\n"
    "    const uint own = get_local_id(1) * get_local_size(0) + get_local_id(0);\n"
    "    const uint item = (get_group_id(0) * get_local_size(0) * get_local_size(1) + own) / "
    "%zu;\n"
    "    form%zu(alpha, a + ROWS.x + item * ROWS.z, ROWS.y, b + real.x + item * real.z, "
    "real.y,\n"
    "            beta, c + finish.x + item * finish.z, finish.y, scratch);\n"
    "}\n";

static ekiln_symm_function *function_for(ekiln_context *context, const form *f, const symm_trial *p,
                                         const char *name)
{
    const ekiln_symm_options *o = &p->options;
    const ekiln_symm_function_options options = {sizeof options, name,       o->rows,  o->columns,
                                                 f->items,       f->scope,   o->dtype, o->layout,
                                                 o->side,        o->triangle};
    ekiln_symm_function *function = NULL;
    assert_ok(ekiln_symm_function_create(context, &options, &function));
    assert_int_equal(ekiln_symm_function_local_bytes(function) > 0, f->scope == EKILN_WORK_GROUP);
    return function;
}

static void call(cl_command_queue queue, cl_kernel kernel, const form *f, const symm_trial *p,
                 size_t local_bytes, size_t layers)
{
    clSetKernelArg(kernel, 0, sizeof(float), &(float){(float)p->product.alpha});
    clSetKernelArg(kernel, 1, sizeof(float), &(float){(float)p->product.beta});
    const ekiln_view *views[] = {&p->product.a.view, &p->product.b.view, &p->product.c.view};
    for (cl_uint i = 0; i < 3; i++) {
        const cl_uint place[4] = {(cl_uint)views[i]->offset, (cl_uint)views[i]->leading,
                                  (cl_uint)views[i]->stride};
        clSetKernelArg(kernel, 2 + 2 * i, sizeof(cl_mem), &views[i]->buffer);
        clSetKernelArg(kernel, 3 + 2 * i, sizeof place, place);
    }
    clSetKernelArg(kernel, 8, local_bytes, NULL);
    /* Two sub-groups share a group. */
    const size_t items = f->items * (f->scope == EKILN_SUB_GROUP ? 2 : 1);
    const size_t local[] = {items % layers ? items : items / layers, items % layers ? 1 : layers};
    const size_t global[] = {p->options.batch * f->items / local[1], local[1]};
    assert_int_equal(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL),
                     CL_SUCCESS);
}

/* All in one program. */
static void check_forms(ekiln_context *context, const form *forms, size_t count,
                        const char *attribute)
{
    enum {
        MOST = 16
    };
    static char kernels[MOST][1024];
    symm_trial products[MOST];
    ekiln_symm_function *functions[MOST];
    const char *texts[2 * MOST];
    char name[32];
    uint64_t seed = count;
    for (size_t i = 0; i < count; i++) {
        const ekiln_dtype dtype =
            forms[i].dtype == EKILN_F64 && !test_device.has_f64 ? EKILN_F32 : forms[i].dtype;
        products[i] = (symm_trial){EKILN_SYMM_OPTIONS_INIT};
        products[i].options.dtype = dtype;
        products[i].options.batch = 4;
        draw_product(&products[i], forms[i].order, forms[i].other, &seed);
        snprintf(name, sizeof name, "form%zu", i);
        functions[i] = function_for(context, &forms[i], &products[i], name);
        const char *type = (const char *[]){"float", "double", "half", "ushort"}[dtype];
        snprintf(kernels[i], sizeof kernels[i], KERNEL_FORMAT, attribute, i, type, type, type,
                 dtype == EKILN_F64 ? "double" : "float", forms[i].items, i);
        texts[i] = ekiln_symm_function_source(functions[i]);
        texts[count + i] = kernels[i];
    }
    cl_program program = clCreateProgramWithSource(ekiln_context_opencl(context),
                                                   (cl_uint)(2 * count), texts, NULL, NULL);
    if (clBuildProgram(program, 1, &test_device.id, "-w", NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, test_device.id, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fail_msg("%s", log);
    }
    cl_command_queue queue = new_queue(context, 0);
    for (size_t i = 0; i < count; i++) {
        snprintf(name, sizeof name, "call%zu", i);
        cl_kernel kernel = clCreateKernel(program, name, NULL);
        upload_product(context, &products[i].product);
        /* Emulated shuffles go through the scratch, and know only groups of one dimension. */
        const size_t local_bytes = ekiln_symm_function_local_bytes(functions[i]);
        call(queue, kernel, &forms[i], &products[i],
             local_bytes ? local_bytes : 2 * forms[i].items * sizeof(cl_uint),
             context->device.profile.emulated ? 1 : 2);
        check_product(queue, &products[i].product);
        clReleaseKernel(kernel);
        ekiln_symm_function_destroy(functions[i]);
    }
    clReleaseCommandQueue(queue);
    clReleaseProgram(program);
}

static void work_groups_of_any_size_multiply(void **state)
{
    (void)state;
    const form forms[] = {{EKILN_WORK_GROUP, EKILN_F32, 32, 32, 64},
                          {EKILN_WORK_GROUP, EKILN_F64, 45, 7, 30},
                          {EKILN_WORK_GROUP, EKILN_F16, 5, 70, 1},
                          {EKILN_WORK_GROUP, EKILN_BF16, 3, 1, 256}};
    check_forms(test_context, forms, sizeof forms / sizeof *forms, "");
}

static const form SUB_GROUPS[] = {{EKILN_SUB_GROUP, EKILN_F32, 37, 35, 32},
                                  {EKILN_SUB_GROUP, EKILN_F64, 6, 3, 32},
                                  {EKILN_SUB_GROUP, EKILN_F16, 9, 14, 5}};

static void sub_groups_multiply(void **state)
{
    (void)state;
    check_forms(test_context, SUB_GROUPS, 3, "");
}

static void so_they_do_on_a_gpus_shuffles(void **state)
{
    (void)state;
    if (test_device.is_gpu)
        skip();
    skip_on_current_pocl();
    ekiln_context *context = small_gpu_context(32, 0);
    check_forms(context, SUB_GROUPS, 2, "");
    /* Real sub-groups are as large as the caller's kernel asks. */
    if (!context->device.profile.emulated) {
        check_forms(context, SUB_GROUPS, 2, "__attribute__((intel_reqd_sub_group_size(32)))");
        check_forms(context, SUB_GROUPS, 2, "__attribute__((intel_reqd_sub_group_size(8)))");
    }
    ekiln_context_destroy(context);
}

static void bad_options_are_refused(void **state)
{
    (void)state;
    ekiln_symm_function_options options = EKILN_SYMM_FUNCTION_OPTIONS_INIT;
    ekiln_symm_function *function = NULL;
    assert_refused(ekiln_symm_function_create(test_context, &options, &function),
                   EKILN_INVALID_ARGUMENT, "`rows` is 0");
    options.rows = options.columns = 4;
    const char *names[] = {NULL, "", "9a", "a b", "a(){}", "a\n#define", "%s"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        options.name = names[i];
        assert_refused(ekiln_symm_function_create(test_context, &options, &function),
                       EKILN_INVALID_ARGUMENT, "`name`");
    }
    options.name = "symm";
    options.items = 1 << 20;
    assert_refused(ekiln_symm_function_create(test_context, &options, &function),
                   EKILN_INVALID_ARGUMENT, "`items`");
    options.items = 1;
    options.dtype = EKILN_F64;
    ekiln_context *context = context_without(EKILN_FEATURE_F64);
    assert_refused(ekiln_symm_function_create(context, &options, &function), EKILN_UNSUPPORTED,
                   "f64");
    assert_null(function);
    ekiln_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_groups_of_any_size_multiply),
        cmocka_unit_test(sub_groups_multiply),
        cmocka_unit_test(so_they_do_on_a_gpus_shuffles),
        cmocka_unit_test(bad_options_are_refused),
    };
    return RUN_ON_DEVICE(tests);
}
