#include "src/runtime/device.h"

#include "kernelgen/vendor/profiles.h"
#include "src/base/error.h"
#include "src/cache/records.h"

#include "src/base/platform.h"
#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SUB_GROUP_SIZES = 16
};

typedef struct query {
    cl_device_id id;
    cl_int shortage;
} query;

static void note_shortage(query *q, cl_int code)
{
    if (ek_is_shortage(code))
        q->shortage = code;
}

/* A property that the driver does not have stays as it is. */
static void read_property(query *q, cl_device_info name, size_t size, void *value)
{
    note_shortage(q, clGetDeviceInfo(q->id, name, size, value, NULL));
}

static cl_uint small_property(query *q, cl_device_info name)
{
    cl_uint value = 0;
    read_property(q, name, sizeof value, &value);
    return value;
}

static cl_ulong large_property(query *q, cl_device_info name)
{
    cl_ulong value = 0;
    read_property(q, name, sizeof value, &value);
    return value;
}

static unsigned least_sub_group(query *q)
{
    size_t sizes[MAX_SUB_GROUP_SIZES] = {0};
    read_property(q, CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizeof sizes, sizes);
    size_t least = sizes[0];
    for (size_t i = 1; i < MAX_SUB_GROUP_SIZES && sizes[i]; i++)
        least = sizes[i] < least ? sizes[i] : least;
    return (unsigned)least;
}

/* Where f64 is emulated, it is too slow to count. */
static bool has_native_f64(query *q)
{
    const cl_ulong config = large_property(q, CL_DEVICE_DOUBLE_FP_CONFIG);
    return config && !(config & CL_FP_SOFT_FLOAT);
}

static bool is_mesa(const ekiln_device_info *info)
{
    return strcmp(info->platform, "rusticl") == 0 || strcmp(info->platform, "Clover") == 0;
}

/* Vendors count compute units differently: Intel's is one vector engine, and under ROCm a Radeon's
 * is a pair. */
static unsigned fmas_per_unit(query *q, const kg_device_facts *facts)
{
    enum {
        INTEL_VENDOR_ID = 0x8086
    };
    if (facts->nvidia_sm)
        return facts->nvidia_sm == 60 || (facts->nvidia_sm >= 70 && facts->nvidia_sm <= 80) ? 64
                                                                                            : 128;
    if (facts->intel_least_sub_group)
        return facts->intel_least_sub_group;
    if (small_property(q, CL_DEVICE_VENDOR_ID) == INTEL_VENDOR_ID)
        return 8;
    return facts->amd_wavefront == 32 ? 128 : 64;
}

/* Memory of its own makes a GPU faster than its FMAs say. Under Mesa it has no shuffles and no
 * matrix units, which must outweigh that: Mesa claims such memory for some GPUs that lack it. */
static double guess_speed(query *q, const ekiln_device_info *info, const kg_device_facts *facts)
{
    const cl_uint megahertz = small_property(q, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    const double rate =
        (double)info->compute_units * (megahertz ? megahertz : 1000) / (is_mesa(info) ? 3 : 1);
    if (!info->is_gpu)
        return rate;
    return rate * fmas_per_unit(q, facts) *
           (small_property(q, CL_DEVICE_HOST_UNIFIED_MEMORY) ? 1 : 2);
}

static ekiln_status read_profile(query *q, ek_device *device)
{
    const ekiln_device_info *info = &device->info;
    size_t length = 0;
    note_shortage(q, clGetDeviceInfo(q->id, CL_DEVICE_EXTENSIONS, 0, NULL, &length));
    char *extensions = calloc(length + 1, 1);
    if (!extensions)
        return EK_FAIL_HOST_MEMORY();
    read_property(q, CL_DEVICE_EXTENSIONS, length, extensions);
    size_t max_group_size = 1;
    read_property(q, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(size_t), &max_group_size);
    kg_device_facts facts = {info->name,
                             info->driver,
                             extensions,
                             large_property(q, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU,
                             info->has_f64,
                             info->compute_units,
                             (unsigned)max_group_size,
                             (unsigned)large_property(q, CL_DEVICE_LOCAL_MEM_SIZE)};
    if (strstr(extensions, "cl_nv_device_attribute_query"))
        facts.nvidia_sm = 10 * small_property(q, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                          small_property(q, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
    if (strstr(extensions, "cl_amd_device_attribute_query"))
        facts.amd_wavefront = small_property(q, CL_DEVICE_WAVEFRONT_WIDTH_AMD);
    if (strstr(extensions, "cl_intel_required_subgroup_size"))
        facts.intel_least_sub_group = least_sub_group(q);
    facts.is_pocl = strcmp(info->platform, "Portable Computing Language") == 0;
    facts.flushes_subnormals = info->flushes_subnormals;
    device->profile = kg_profile_of(&facts);
    device->local_bytes = facts.local_bytes;
    device->speed = guess_speed(q, info, &facts);
    free(extensions);
    return EKILN_OK;
}

static uint64_t features_of(const kg_profile *profile)
{
    return (profile->has_f64 ? EKILN_FEATURE_F64 : 0) |
           (profile->units[KG_F16] ? EKILN_FEATURE_MATRIX_UNITS : 0) |
           (profile->wgmma ? EKILN_FEATURE_WARPGROUP_UNITS : 0) |
           (profile->lanes ? EKILN_FEATURE_SHUFFLES : 0);
}

static void avoid(ek_device *device, uint64_t features)
{
    kg_profile *profile = &device->profile;
    const uint64_t had = features_of(profile);
    if (features & EKILN_FEATURE_F64)
        device->info.has_f64 = profile->has_f64 = false;
    if (features & EKILN_FEATURE_MATRIX_UNITS) {
        memset(profile->units, 0, sizeof profile->units);
        profile->nvidia_sm = 0;
    }
    if (features & (EKILN_FEATURE_MATRIX_UNITS | EKILN_FEATURE_WARPGROUP_UNITS))
        profile->wgmma = NULL;
    if (features & EKILN_FEATURE_SHUFFLES)
        profile->lanes = 0;
    const uint64_t lost = had & ~features_of(profile);
    snprintf(device->variant, sizeof device->variant, "%s%s%s%s%s%s", device->versions[0],
             lost ? EK_WITHOUT : "", lost & EKILN_FEATURE_F64 ? " f64" : "",
             lost & EKILN_FEATURE_MATRIX_UNITS ? " matrix-units" : "",
             lost & EKILN_FEATURE_WARPGROUP_UNITS ? " warpgroup-units" : "",
             lost & EKILN_FEATURE_SHUFFLES ? " shuffles" : "");
}

ekiln_status ek_device_read(cl_device_id id, uint64_t avoided_features, ek_device *device)
{
    cl_platform_id platform = NULL;
    query *q = &(query){id};
    read_property(q, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform);
    EK_TRY(ek_opencl_status(q->shortage, "describe the device"));
    if (!platform)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "opencl_device is not an OpenCL device");

    ekiln_device_info *info = &device->info;
    *info = (ekiln_device_info){
        .size = sizeof *info,
        .id = id,
        .is_gpu = large_property(q, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU,
        .has_f64 = has_native_f64(q),
        .compute_units = small_property(q, CL_DEVICE_MAX_COMPUTE_UNITS),
        .memory_bytes = large_property(q, CL_DEVICE_GLOBAL_MEM_SIZE),
        .largest_buffer_bytes = large_property(q, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .flushes_subnormals = !(large_property(q, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM),
    };
    read_property(q, CL_DEVICE_NAME, sizeof info->name - 1, info->name);
    read_property(q, CL_DRIVER_VERSION, sizeof info->driver - 1, info->driver);
    memset(device->versions, 0, sizeof device->versions);
    read_property(q, CL_DEVICE_VERSION, sizeof *device->versions - 1, device->versions[0]);
    note_shortage(q, clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof *device->versions - 1,
                                       device->versions[1], NULL));
    note_shortage(q, clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof info->platform - 1,
                                       info->platform, NULL));
    EK_TRY(read_profile(q, device));
    avoid(device, avoided_features);
    snprintf(info->profile, sizeof info->profile, "%s", device->profile.name);
    info->has_matrix_units = device->profile.units[KG_F16];
    return ek_opencl_status(q->shortage, "describe the device");
}

ekiln_status ek_device_check(const ek_device *device)
{
    const char *version = device->versions[0];
    if (strncmp(version, "OpenCL 1.0", 10) == 0 || strncmp(version, "OpenCL 1.1", 10) == 0)
        return EK_FAIL(EKILN_UNSUPPORTED,
                       "%s has only %s under the driver %s, and Eigenkiln needs OpenCL 1.2",
                       device->info.name, version, device->info.platform);
    if (device->profile.max_group_size < EK_SMALLEST_USABLE_GROUP)
        return EK_FAIL(EKILN_UNSUPPORTED, "%s cannot run work-groups of %d items",
                       device->info.name, EK_SMALLEST_USABLE_GROUP);
    return EKILN_OK;
}

ekiln_status ek_claim_drivers(void)
{
    if (ek_claim_process())
        return EKILN_OK;
    return EK_FAIL(EKILN_UNSUPPORTED,
                   "this process was forked from one that had used OpenCL, whose drivers do not "
                   "survive a fork: fork before the first use, or start a new program");
}
