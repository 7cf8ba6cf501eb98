// The same as app.c, in C++. It calls OpenCL itself, so that must come with the library.
#include <array>
#include <cstdio>
#include <eigenkiln/psd.h>
#include <memory>
#include <stdexcept>

static void check(ekiln_status status)
{
    if (status != EKILN_OK)
        throw std::runtime_error(ekiln_last_error());
}

int main()
{
    ekiln_context *opened = nullptr;
    check(ekiln_context_create(nullptr, &opened));
    const std::unique_ptr<ekiln_context, decltype(&ekiln_context_destroy)> context(
        opened, ekiln_context_destroy);

    ekiln_psd_options options = EKILN_PSD_OPTIONS_INIT;
    options.order = 2;
    ekiln_psd *made = nullptr;
    check(ekiln_psd_create(context.get(), &options, &made));
    const std::unique_ptr<ekiln_psd, decltype(&ekiln_psd_destroy)> plan(made, ekiln_psd_destroy);

    std::array<float, 4> a{{0, 2, 2, 0}};
    check(ekiln_psd_run_host(plan.get(), nullptr, a.data(), EKILN_DENSE, a.data(), EKILN_DENSE,
                             nullptr, nullptr));
    std::printf("%s: %.3f %.3f %.3f %.3f\n", ekiln_version(), a[0], a[1], a[2], a[3]);

    cl_uint devices = 0;
    clGetContextInfo(ekiln_context_opencl(context.get()), CL_CONTEXT_NUM_DEVICES, sizeof devices,
                     &devices, nullptr);
    return devices == 1 ? 0 : 1;
}
