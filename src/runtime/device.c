#include "src/runtime/device.h"

#include "kernelgen/profiles.h"
#include "src/runtime/error.h"
#include "src/runtime/sized.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PLATFORMS = 32,
    MAX_SUB_GROUP_SIZES = 16
};

typedef struct device_list {
    cl_device_id ids[EK_MAX_DEVICES];
    cl_uint count;
} device_list;

static ekiln_status list_devices(device_list *list)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    list->count = 0;
    clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    /* A platform that fails has no device to offer, and must not hide those of the others. */
    for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS; i++) {
        const cl_uint room = EK_MAX_DEVICES - list->count;
        cl_uint found = 0;
        if (!clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, list->ids + list->count,
                            &found))
            list->count += found < room ? found : room;
    }
    if (list->count == 0)
        return EK_FAIL(EKILN_NO_DEVICE, "no OpenCL device was found: install your GPU's OpenCL "
                                        "driver, or PoCL to run on the CPU");
    return EKILN_OK;
}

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

static ekiln_status read_profile(query *q, const ekiln_device_info *info, kg_profile *profile)
{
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
    *profile = kg_profile_of(&facts);
    free(extensions);
    return EKILN_OK;
}

static void avoid(kg_profile *profile, uint64_t features)
{
    if (features & EKILN_FEATURE_MATRIX_UNITS) {
        profile->units = (kg_matrix_units){0};
        profile->nvidia_sm = 0;
    }
    if (features & (EKILN_FEATURE_MATRIX_UNITS | EKILN_FEATURE_WARPGROUP_UNITS))
        profile->has_wgmma = false;
    if (features & EKILN_FEATURE_SHUFFLES)
        profile->lanes = 0;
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
        .has_f64 = large_property(q, CL_DEVICE_DOUBLE_FP_CONFIG) &&
                   !(avoided_features & EKILN_FEATURE_F64),
        .compute_units = small_property(q, CL_DEVICE_MAX_COMPUTE_UNITS),
        .memory_bytes = large_property(q, CL_DEVICE_GLOBAL_MEM_SIZE),
        .largest_buffer_bytes = large_property(q, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
    };
    read_property(q, CL_DEVICE_NAME, sizeof info->name - 1, info->name);
    read_property(q, CL_DRIVER_VERSION, sizeof info->driver - 1, info->driver);
    EK_TRY(read_profile(q, info, &device->profile));
    avoid(&device->profile, avoided_features);
    snprintf(info->profile, sizeof info->profile, "%s", device->profile.name);
    info->has_matrix_units = device->profile.units.f16;
    memset(device->versions, 0, sizeof device->versions);
    read_property(q, CL_DEVICE_VERSION, sizeof *device->versions - 1, device->versions[0]);
    note_shortage(q, clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof *device->versions - 1,
                                       device->versions[1], NULL));
    note_shortage(q, clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof info->platform - 1,
                                       info->platform, NULL));
    return ek_opencl_status(q->shortage, "describe the device");
}

/* A GPU with its own memory beats one that shares the host's, which beats any CPU. Compute units
 * only break ties, because vendors count them differently. */
static uint64_t merit(const ekiln_device_info *info)
{
    const bool discrete =
        info->is_gpu && !small_property(&(query){info->id}, CL_DEVICE_HOST_UNIFIED_MEMORY);
    return ((uint64_t)info->is_gpu + discrete) << 32 | info->compute_units;
}

static ekiln_status device_at(const device_list *list, unsigned long long index, cl_device_id *id)
{
    if (index >= list->count)
        return EK_FAIL(EKILN_NO_DEVICE, "there is no device %llu: the devices are 0 to %u", index,
                       list->count - 1);
    *id = list->ids[index];
    return EKILN_OK;
}

ekiln_status ek_device_choose(const char *wanted, cl_device_id *id)
{
    device_list list;
    EK_TRY(list_devices(&list));
    if (!wanted)
        wanted = getenv("EIGENKILN_DEVICE");
    if (!wanted)
        wanted = "";

    /* Digits past the last index may still be part of a name, as in "4090". */
    const bool numeric = *wanted && !wanted[strspn(wanted, "0123456789")];
    const unsigned long long index = strtoull(wanted, NULL, 10);
    if (numeric && (index < list.count || strlen(wanted) < 3))
        return device_at(&list, index, id);

    uint64_t best = 0;
    for (cl_uint i = 0; i < list.count; i++) {
        ek_device device;
        EK_TRY(ek_device_read(list.ids[i], 0, &device));
        if (strstr(device.info.name, wanted) && merit(&device.info) > best) {
            best = merit(&device.info);
            *id = list.ids[i];
        }
    }
    return best ? EKILN_OK : EK_FAIL(EKILN_NO_DEVICE, "no device has \"%s\" in its name", wanted);
}

ekiln_status ekiln_device_count(size_t *count)
{
    if (!count)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "`count` is NULL");
    device_list list;
    const ekiln_status status = list_devices(&list);
    *count = list.count;
    return status;
}

ekiln_status ekiln_device_describe(size_t index, ekiln_device_info *info)
{
    if (!info)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "`info` is NULL");
    device_list list;
    cl_device_id id = NULL;
    ek_device device;
    EK_TRY(ek_sized_check(info, sizeof *info, "info"));
    EK_TRY(list_devices(&list));
    EK_TRY(device_at(&list, index, &id));
    EK_TRY(ek_device_read(id, 0, &device));
    ek_sized_write(info, &device.info);
    return EKILN_OK;
}
