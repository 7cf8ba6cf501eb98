/* Projects a matrix inside an application's own OpenCL context, queue and buffer. */
#include <eigenkiln/psd.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ORDER = 300
};

static void require(bool ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "could not %s. %s\n", what, ekiln_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    /* The application's side. The matrix is a ring graph, whose eigenvalues fill [-2, 2]. */
    static float a[ORDER][ORDER];
    for (int i = 0; i < ORDER; i++)
        a[i][(i + 1) % ORDER] = a[(i + 1) % ORDER][i] = 1;
    ekiln_device_info device = EKILN_DEVICE_INFO_INIT;
    require(ekiln_device_describe(0, &device) == EKILN_OK, "find a device");
    cl_context opencl = clCreateContext(NULL, 1, &device.id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(opencl, device.id, 0, NULL);
    cl_mem buffer = clCreateBuffer(opencl, CL_MEM_READ_WRITE, sizeof a, NULL, NULL);
    cl_event uploaded = NULL;
    require(!clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof a, a, 0, NULL, &uploaded),
            "upload");

    /* Once: wrap the context, and make a plan. */
    ekiln_context_options context_options = EKILN_CONTEXT_OPTIONS_INIT;
    context_options.opencl_context = opencl;
    ekiln_context *context = NULL;
    require(ekiln_context_create(&context_options, &context) == EKILN_OK, "wrap the context");
    ekiln_psd_options options = EKILN_PSD_OPTIONS_INIT;
    options.order = ORDER;
    ekiln_psd *plan = NULL;
    require(ekiln_psd_create(context, &options, &plan) == EKILN_OK, "make a plan");

    /* Each time: project in place, after the upload. */
    cl_event projected = NULL;
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = queue;
    launch.wait_count = 1;
    launch.wait_list = &uploaded;
    launch.event = &projected;
    const ekiln_view view = EKILN_VIEW_INIT(buffer);
    ekiln_psd_report report = EKILN_PSD_REPORT_INIT;
    require(ekiln_psd_run(plan, &launch, &view, &view, NULL, &report) == EKILN_OK, "project");
    require(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof a, a, 1, &projected, NULL),
            "download");

    printf("%s: %u products in %s precision, error %.1e\n", device.name, report.products,
           ekiln_precision_name(report.precision), report.estimated_error);
    printf("The diagonal is %.4f, and tends to 2 / pi = %.4f\n", a[0][0], 2 / acos(-1));

    ekiln_psd_destroy(plan);
    ekiln_context_destroy(context);
    clReleaseEvent(uploaded);
    clReleaseEvent(projected);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(opencl);
    return fabs(a[0][0] - 2 / acos(-1)) < 1e-3 ? EXIT_SUCCESS : EXIT_FAILURE;
}
