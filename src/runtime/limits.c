#include "src/runtime/limits.h"

#include "kernelgen/core/local_array.h"
#include "kernelgen/vendor/profiles.h"
#include "src/runtime/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_LOCAL_BYTES = 16 << 10,
    TEXT_BYTES = 32
};

/* Returns whether that changed anything. */
static bool lower(ekiln_context *context, size_t group_size, size_t local_bytes)
{
    ek_limits *limits = &context->limits;
    ek_lock_acquire(&context->lock);
    const kg_profile *now = ek_context_profile(context);
    const bool lowers = (group_size < now->max_group_size || local_bytes < now->local_bytes) &&
                        group_size >= EK_SMALLEST_USABLE_GROUP &&
                        local_bytes >= LEAST_LOCAL_BYTES && limits->count < EK_MOST_LOWERINGS;
    if (lowers) {
        limits->lowered[limits->count] =
            kg_profile_within(now, (unsigned)group_size, (unsigned)local_bytes);
        limits->count++;
    }
    ek_lock_release(&context->lock);
    return lowers;
}

static ek_key key_of(const ekiln_context *context)
{
    return ek_context_key(context, "kernel limits", "");
}

/* The group's size, a space, and the bytes of local memory. */
static size_t print_limits(const ekiln_context *context, char text[TEXT_BYTES])
{
    const kg_profile *profile = ek_context_profile(context);
    return (size_t)snprintf(text, TEXT_BYTES, "%u %u", profile->max_group_size,
                            profile->local_bytes);
}

void ek_limits_load(ekiln_context *context)
{
    const ek_key key = key_of(context);
    size_t size = 0;
    const void *packed = ek_context_find(context, EK_RECORD_VERDICT, &key, &size);
    void *cached = packed ? NULL : ek_cache_load(&context->cache, &key, &size);
    char text[TEXT_BYTES] = "";
    if ((packed || cached) && size < sizeof text)
        memcpy(text, packed ? packed : cached, size);
    free(cached);
    char *rest = NULL;
    const unsigned long group_size = strtoul(text, &rest, 10);
    lower(context, group_size, strtoul(rest, NULL, 10));
}

void ek_limits_record(const ekiln_context *context, ek_records *records)
{
    const ek_key key = key_of(context);
    char text[TEXT_BYTES];
    if (context->limits.count)
        ek_records_add(records, EK_RECORD_VERDICT, &key, text, print_limits(context, text));
}

/* Returns the failure that the thread's last error explains. The cache keeps only limits that the
 * driver has stated, because a launch may fail for a reason that passes. */
static ekiln_status give_way(ekiln_context *context, size_t group_size, size_t local_bytes,
                             bool stated)
{
    if (!lower(context, group_size, local_bytes))
        return EKILN_BUILD_FAILED;
    ek_log(context, EKILN_LOG_WARNING, "kernels will be smaller from now on: %s",
           ekiln_last_error());
    const ek_key key = key_of(context);
    char text[TEXT_BYTES];
    if (stated)
        ek_context_store(context, &key, text, print_limits(context, text));
    return EKILN_BUILD_FAILED;
}

static bool refuses_large_arrays(ekiln_context *context, const kg_profile *profile)
{
    char cause[EK_ERROR_BYTES];
    snprintf(cause, sizeof cause, "%s", ekiln_last_error());
    kg_source source = {0};
    kg_local_array(&source, profile, NULL);
    cl_kernel kernel = NULL;
    const ekiln_status status = ek_program_kernel(context, &source, &kernel);
    if (kernel)
        clReleaseKernel(kernel);
    kg_source_free(&source);
    ek_explain("%s", cause);
    return status == EKILN_BUILD_FAILED;
}

ekiln_status ek_build_within_limits(ekiln_context *context, const kg_profile *profile,
                                    const kg_source *source, cl_kernel *kernel,
                                    ek_kernel_start *start, void *user)
{
    const unsigned reported = context->device.local_bytes;
    ekiln_status status = ek_program_kernel(context, source, kernel);
    if (status == EKILN_BUILD_FAILED && profile->local_bytes > reported &&
        refuses_large_arrays(context, profile))
        return give_way(context, profile->max_group_size, reported, true);
    EK_TRY(status);

    size_t items = 0;
    cl_ulong bytes = 0;
    cl_device_id id = context->device.info.id;
    cl_int code = clGetKernelWorkGroupInfo(*kernel, id, CL_KERNEL_WORK_GROUP_SIZE, sizeof items,
                                           &items, NULL);
    if (code == CL_SUCCESS)
        code = clGetKernelWorkGroupInfo(*kernel, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes,
                                        NULL);
    EK_TRY(ek_opencl_status(code, "inspect a kernel"));
    /* Rusticl 22 says 32 items for any kernel, and counts its local memory twice. */
    if (items < EK_SMALLEST_USABLE_GROUP)
        bytes = 0;
    /* Compilers add to what a generator declares. */
    if (bytes > profile->local_bytes && bytes > reported) {
        ek_explain("the kernel %s needs %llu bytes of local memory, and the device has %u",
                   source->name, (unsigned long long)bytes, profile->local_bytes);
        return give_way(context, profile->max_group_size, (size_t)profile->local_bytes / 4 * 3,
                        true);
    }
    const bool fits = items >= source->group_size;
    if (fits && bytes <= reported)
        return start(user);
    /* NVIDIA's driver too runs more than it says, of both. There two launches decide. */
    const bool doubts = fits || profile->vendor == KG_NVIDIA || items < EK_SMALLEST_USABLE_GROUP;
    for (int tries = 0; doubts && tries < 2; tries++)
        if ((status = start(user)) != EKILN_BUILD_FAILED)
            return status;
    if (fits)
        return give_way(context, profile->max_group_size, reported, false);
    ek_explain("the kernel %s has groups of %u items, and the driver allows it %zu", source->name,
               source->group_size, items);
    return give_way(context, kg_group_size(profile, (unsigned)items), profile->local_bytes,
                    !doubts);
}
