/* Which device is the default, and what is believed of its f64, from a mocked loader's answers. */
#include "src/blas/speed.h"
#include "src/lapack/jacobi.h"
#include "tests/runtime/mock.h"

#include "src/runtime/device_choice.h"
#include <CL/cl_ext.h>

typedef struct fake {
    const char *name, *platform, *version, *driver, *extensions;
    cl_uint vendor, units, megahertz;
    cl_bool shares_memory;
    cl_ulong f64;
    cl_uint wavefront, nvidia_sm;
    bool is_cpu;
} fake;

enum {
    NATIVE = CL_FP_FMA | CL_FP_DENORM,
    EMULATED = NATIVE | CL_FP_SOFT_FLOAT
};

#define ROCM                                                                                       \
    "AMD Accelerated Parallel Processing", "OpenCL 2.0", "3614.0 (HSA1.1,LC)",                     \
        "cl_amd_device_attribute_query", 0x1002
#define CUDA "NVIDIA CUDA", "OpenCL 3.0 CUDA", "580", "cl_nv_device_attribute_query", 0x10de
#define NEO "Intel(R) OpenCL Graphics", "OpenCL 3.0 NEO", "24.39", "", 0x8086

/* clang-format off */
static const fake RADEON = {"gfx1100", ROCM, 48, 2371, false, NATIVE, 32};
static const fake RADEON_RUSTICL = {"Radeon RX 7900 XTX", "rusticl", "OpenCL 3.0", "24.2.8", "", 0x1002, 96, 2482};
static const fake RADEON_CLOVER = {"Radeon RX 7900 XTX", "Clover", "OpenCL 1.1 Mesa 24.2.8", "24.2.8", "", 0x1002, 96, 2482, false, NATIVE};
static const fake APU = {"gfx1103", ROCM, 6, 2700, true, NATIVE, 32};
static const fake APU_RUSTICL = {"Radeon 780M", "rusticl", "OpenCL 3.0", "24.2.8", "", 0x1002, 12, 2700};
static const fake IRIS = {"Intel(R) Iris(R) Xe Graphics", NEO, 96, 1300, true};
static const fake ARC = {"Intel(R) Arc(TM) A380 Graphics", NEO, 128, 2450, false, EMULATED};
static const fake RTX_3060 = {"NVIDIA GeForce RTX 3060", CUDA, 28, 1777, false, NATIVE, 0, 86};
static const fake RTX_4090 = {"NVIDIA GeForce RTX 4090", CUDA, 128, 2520, false, NATIVE, 0, 89};
static const fake A100 = {"NVIDIA A100", CUDA, 108, 1410, false, NATIVE, 0, 80};
static const fake POCL = {"pthread", "Portable Computing Language", "OpenCL 3.0 PoCL", "3.1", "", 0, 8, 3000, true, NATIVE, .is_cpu = true};
static const fake LLVMPIPE = {"llvmpipe (LLVM 15.0.6)", "rusticl", "OpenCL 3.0", "22.3.6", "", 0, 64, 3000, true};
/* clang-format on */

/* A platform for each. Both kinds of handle are a fake's address. */
static const fake *installed[3];

static cl_int answer(const void *from, size_t bytes, size_t room, void *to, size_t *used)
{
    if (used)
        *used = bytes;
    if (to)
        memcpy(to, from, bytes < room ? bytes : room);
    return CL_SUCCESS;
}

#define TEXT(text) answer((text), strlen(text) + 1, room, to, used)
#define VALUE(type, value) answer(&(type){(value)}, sizeof(type), room, to, used)

MOCK(cl_int, clGetPlatformIDs, (cl_uint most, cl_platform_id *platforms, cl_uint *count))
{
    for (*count = 0; *count < most && *count < 3 && installed[*count]; ++*count)
        platforms[*count] = (cl_platform_id)installed[*count];
    return CL_SUCCESS;
}

MOCK(cl_int, clGetDeviceIDs,
     (cl_platform_id platform, cl_device_type type, cl_uint most, cl_device_id *devices,
      cl_uint *count))
{
    (void)type;
    *count = most > 0;
    *devices = (cl_device_id)platform;
    return CL_SUCCESS;
}

MOCK(cl_int, clGetPlatformInfo,
     (cl_platform_id platform, cl_uint what, size_t room, void *to, size_t *used))
{
    const fake *f = (const fake *)platform;
    return TEXT(what == CL_PLATFORM_NAME ? f->platform : f->version);
}

MOCK(cl_int, clGetDeviceInfo,
     (cl_device_id device, cl_uint what, size_t room, void *to, size_t *used))
{
    const fake *f = (const fake *)device;
    const struct {
        cl_uint what, value;
    } numbers[] = {{CL_DEVICE_VENDOR_ID, f->vendor},
                   {CL_DEVICE_MAX_COMPUTE_UNITS, f->units},
                   {CL_DEVICE_MAX_CLOCK_FREQUENCY, f->megahertz},
                   {CL_DEVICE_HOST_UNIFIED_MEMORY, f->shares_memory},
                   {CL_DEVICE_WAVEFRONT_WIDTH_AMD, f->wavefront},
                   {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, f->nvidia_sm / 10},
                   {CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, f->nvidia_sm % 10}};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (numbers[i].what == what)
            return VALUE(cl_uint, numbers[i].value);
    switch (what) {
    case CL_DEVICE_PLATFORM:
        return VALUE(cl_platform_id, (cl_platform_id)device);
    case CL_DEVICE_NAME:
        return TEXT(f->name);
    case CL_DEVICE_VERSION:
        return TEXT(f->version);
    case CL_DRIVER_VERSION:
        return TEXT(f->driver);
    case CL_DEVICE_EXTENSIONS:
        return TEXT(f->extensions);
    case CL_DEVICE_TYPE:
        return VALUE(cl_ulong, f->is_cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        return VALUE(cl_ulong, f->f64);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return VALUE(size_t, 256);
    default:
        return CL_INVALID_VALUE;
    }
}

static void the_fastest_usable_device_is_the_default(void **state)
{
    (void)state;
    /* The first of each is the better, wherever the loader lists it. */
    const fake *pairs[][2] = {
        {&RADEON, &RADEON_RUSTICL},
        {&RADEON, &RADEON_CLOVER},
        {&RADEON_RUSTICL, &RADEON_CLOVER},
        {&POCL, &RADEON_CLOVER},
        {&APU, &APU_RUSTICL},
        {&RADEON_RUSTICL, &IRIS},
        {&RTX_3060, &IRIS},
        {&RTX_3060, &ARC},
        {&RTX_4090, &RTX_3060},
        {&IRIS, &POCL},
        {&POCL, &LLVMPIPE},
    };
    for (size_t i = 0; i < 2 * sizeof pairs / sizeof *pairs; i++) {
        installed[i % 2] = pairs[i / 2][0];
        installed[1 - i % 2] = pairs[i / 2][1];
        cl_device_id id = NULL;
        assert_ok(ek_device_choose("", &id));
        assert_string_equal(((const fake *)id)->platform, pairs[i / 2][0]->platform);
        assert_ptr_equal(id, pairs[i / 2][0]);
    }
}

static void a_device_below_opencl_1_2_is_refused_by_name(void **state)
{
    (void)state;
    installed[0] = &RADEON_CLOVER;
    installed[1] = NULL;
    ekiln_context_options options = EKILN_CONTEXT_OPTIONS_INIT;
    options.device = "";
    ekiln_context *context = NULL;
    assert_refused(ekiln_context_create(&options, &context), EKILN_UNSUPPORTED, "only OpenCL 1.1");
}

static kg_profile profile_of(const fake *f)
{
    ek_device device;
    assert_ok(ek_device_read((cl_device_id)f, 0, &device));
    assert_int_equal(device.info.has_f64, device.profile.has_f64);
    return device.profile;
}

static void f64_counts_at_its_own_rate(void **state)
{
    (void)state;
    assert_false(profile_of(&ARC).has_f64);
    /* The makers' peak rates in f64. */
    const struct {
        const fake *device;
        kg_loop loop;
        double peak;
    } rates[] = {{&RTX_4090, KG_MMA, 1.29e12},
                 {&RTX_4090, KG_FMA, 1.29e12},
                 {&RADEON, KG_CLBLAST, 0.96e12},
                 {&A100, KG_FMA, 9.7e12}};
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
        const kg_profile profile = profile_of(rates[i].device);
        const double guess =
            ek_guessed_speed(&profile, rates[i].loop, (kg_format){KG_F64, KG_PACKED});
        assert_at_most(fabs(log2(guess / rates[i].peak)), 1);
    }
    const kg_profile slow = profile_of(&RTX_4090);
    assert_at_most(
        16.0 * (double)ek_jacobi_launch_limit(&slow, &(kg_jacobi_spec){KG_SVD, KG_F64, 16, 16}),
        (double)ek_jacobi_launch_limit(&slow, &(kg_jacobi_spec){KG_SVD, KG_F32, 16, 16}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_usable_device_is_the_default),
        cmocka_unit_test(a_device_below_opencl_1_2_is_refused_by_name),
        cmocka_unit_test(f64_counts_at_its_own_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
