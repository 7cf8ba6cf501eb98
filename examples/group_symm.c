/* Calls symm from the application's own kernel. Each work-group runs many steps of heat flow on a
 * ring, X = A X, without leaving local memory. */
#include <eigenkiln/symm.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    RINGS = 100,
    NODES = 24,
    FIELDS = 8,
    STEPS = 20,
    ITEMS = 64
};

static const char KERNEL[] =
    "kernel void flow(global const float *a, global float *x, local float *scratch) {\n"
    "    local float states[2][NODES * FIELDS];\n"
    "    a += get_group_id(0) * NODES * NODES;\n"
    "    x += get_group_id(0) * NODES * FIELDS;\n"
    "    for (uint i = get_local_id(0); i < NODES * FIELDS; i += get_local_size(0))\n"
    "        states[0][i] = x[i];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (uint i = 0; i < STEPS; i++) {\n"
    "        spread(1, a, NODES, states[i % 2], FIELDS, 0, states[1 - i % 2], FIELDS, scratch);\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    }\n"
    "    for (uint i = get_local_id(0); i < NODES * FIELDS; i += get_local_size(0))\n"
    "        x[i] = states[STEPS % 2][i];\n"
    "}\n";

static float a[RINGS][NODES][NODES];
static float x[RINGS][NODES][FIELDS];

static void require(bool ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "could not %s. %s\n", what, ekiln_last_error());
        exit(EXIT_FAILURE);
    }
}

static cl_kernel build_kernel(const ekiln_context *context, cl_device_id device)
{
    ekiln_symm_function_options options = EKILN_SYMM_FUNCTION_OPTIONS_INIT;
    options.name = "spread";
    options.rows = NODES;
    options.columns = FIELDS;
    options.items = ITEMS;
    options.b_space = options.c_space = EKILN_LOCAL;
    ekiln_symm_function *function = NULL;
    require(ekiln_symm_function_create(context, &options, &function) == EKILN_OK,
            "write the function");

    char sizes[100];
    snprintf(sizes, sizeof sizes, "enum { NODES = %d, FIELDS = %d, STEPS = %d };\n", NODES, FIELDS,
             STEPS);
    const char *texts[] = {ekiln_symm_function_source(function), sizes, KERNEL};
    cl_program program =
        clCreateProgramWithSource(ekiln_context_opencl(context), 3, texts, NULL, NULL);
    require(!clBuildProgram(program, 1, &device, NULL, NULL, NULL), "build the kernel");
    cl_kernel kernel = clCreateKernel(program, "flow", NULL);
    clSetKernelArg(kernel, 2, ekiln_symm_function_local_bytes(function), NULL);
    clReleaseProgram(program);
    ekiln_symm_function_destroy(function);
    return kernel;
}

static double conductance(int ring)
{
    return 0.25 * (ring + 1) / RINGS;
}

/* Field f starts as a cosine with f periods, which each step only damps. */
static double exact(int ring, int node, int field, int steps)
{
    const double angle = 2 * acos(-1) * field / NODES;
    return pow(1 - 2 * conductance(ring) * (1 - cos(angle)), steps) * cos(angle * node);
}

int main(void)
{
    for (int ring = 0; ring < RINGS; ring++)
        for (int i = 0; i < NODES; i++) {
            /* Only the lower triangle. */
            a[ring][i][i] = (float)(1 - 2 * conductance(ring));
            a[ring][i ? i : NODES - 1][i ? i - 1 : 0] = (float)conductance(ring);
            for (int field = 0; field < FIELDS; field++)
                x[ring][i][field] = (float)exact(ring, i, field, 0);
        }

    ekiln_context *context = NULL;
    ekiln_device_info device = EKILN_DEVICE_INFO_INIT;
    require(ekiln_context_create(NULL, &context) == EKILN_OK &&
                ekiln_context_describe(context, &device) == EKILN_OK,
            "open a device");
    cl_context opencl = ekiln_context_opencl(context);
    cl_command_queue queue = clCreateCommandQueue(opencl, device.id, 0, NULL);
    cl_mem buffers[] = {clCreateBuffer(opencl, CL_MEM_COPY_HOST_PTR, sizeof a, a, NULL),
                        clCreateBuffer(opencl, CL_MEM_COPY_HOST_PTR, sizeof x, x, NULL)};
    cl_kernel kernel = build_kernel(context, device.id);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[0]);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[1]);
    require(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){(size_t)RINGS * ITEMS},
                                    &(size_t){ITEMS}, 0, NULL, NULL) &&
                !clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, sizeof x, x, 0, NULL, NULL),
            "run the kernel");

    double error = 0;
    for (int ring = 0; ring < RINGS; ring++)
        for (int i = 0; i < NODES; i++)
            for (int field = 0; field < FIELDS; field++)
                error = hypot(error, x[ring][i][field] - exact(ring, i, field, STEPS));
    printf("%s: %d steps on %d rings in one launch, error %.1e\n", device.name, STEPS, RINGS,
           error);

    clReleaseKernel(kernel);
    clReleaseMemObject(buffers[0]);
    clReleaseMemObject(buffers[1]);
    clReleaseCommandQueue(queue);
    ekiln_context_destroy(context);
    return error < 2e-4 ? EXIT_SUCCESS : EXIT_FAILURE;
}
