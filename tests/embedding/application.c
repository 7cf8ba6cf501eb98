#include "tests/embedding/application.h"

ekiln_context *open_cached_context(void)
{
    ekiln_context *context = NULL;
    assert_ok(ekiln_context_create(NULL, &context));
    return context;
}

application *open_application(ekiln_context *context, cl_command_queue_properties properties)
{
    cl_context opencl = ekiln_context_opencl(context);
    application *app = calloc(1, sizeof *app);
    cl_int code = CL_SUCCESS;
    app->queue = new_queue(context, properties);
    for (size_t i = 0; i < ARRAYS; i++) {
        app->buffers[i] = clCreateBuffer(opencl, CL_MEM_READ_WRITE, ARRAY_BYTES, NULL, &code);
        assert_cl(code);
    }
    assert_true(reset_buffers(app));
    return app;
}

void close_application(application *app)
{
    for (size_t i = 0; i < ARRAYS; i++)
        assert_cl(clReleaseMemObject(app->buffers[i]));
    assert_cl(clReleaseCommandQueue(app->queue));
    free(app);
}

void fill_arrays(arrays *data)
{
    memset(data, 0, sizeof *data);
    uint32_t state = 1;
    for (size_t i = 0; i < ARRAY_LENGTH; i++) {
        state = state * 1664525 + 1013904223;
        data->at[0][i] = (float)(state >> 8) / (1 << 23) - 1;
    }
}

bool reset_buffers(application *app)
{
    fill_arrays(&app->data);
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; i < ARRAYS && code == CL_SUCCESS; i++)
        code = clEnqueueWriteBuffer(app->queue, app->buffers[i], CL_TRUE, 0, ARRAY_BYTES,
                                    app->data.at[i], 0, NULL, NULL);
    return code == CL_SUCCESS;
}

bool read_buffers(application *app)
{
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; i < ARRAYS && code == CL_SUCCESS; i++)
        code = clEnqueueReadBuffer(app->queue, app->buffers[i], CL_TRUE, 0, ARRAY_BYTES,
                                   app->data.at[i], 0, NULL, NULL);
    return code == CL_SUCCESS;
}

arrays *expected_arrays(const operation *op, ekiln_context *context)
{
    arrays *data = malloc(sizeof *data);
    fill_arrays(data);
    void *plan = NULL;
    assert_ok(create_plan(op, context, &plan));
    assert_ok(run_on_host(op, plan, data));
    destroy_plan(op, plan);
    assert_true(isnormal(data->at[1][0]));
    return data;
}

bool same_arrays(const arrays *a, const arrays *b)
{
    return memcmp((const char *)a, (const char *)b, sizeof *a) == 0;
}
