#include "src/runtime/program.h"

#include <stdlib.h>
#include <string.h>

/* LLVM ends the process when an allocation fails, and drivers run it in ours. So does PoCL, which
 * takes 256 MiB to hand out a binary. */
enum {
    COMPILER_MIB = 384
};

typedef struct ek_program {
    struct ek_program *next;
    ek_key key;
    cl_program opencl;
    bool unsaved;
} ek_program;

static ekiln_status build(const ekiln_context *context, cl_program program, const kg_source *source)
{
    cl_device_id device = context->device.info.id;

    const cl_int code = clBuildProgram(program, 1, &device, source->options, NULL, NULL);
    if (code == CL_SUCCESS)
        return EKILN_OK;
    if (code == CL_OUT_OF_HOST_MEMORY)
        return ek_opencl_status(code, "build a program");
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log)
        return EK_FAIL_HOST_MEMORY();
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    ek_explain("the kernel %s did not build (OpenCL error %d):\n%s", source->name, code, log);
    free(log);
    return EKILN_BUILD_FAILED;
}

/* A program has a binary for each of its devices. Returns ours with a terminator, or NULL. */
static char *read_binary(const ekiln_context *context, cl_program program, size_t *size)
{
    if (!ek_has_room((size_t)COMPILER_MIB << 20))
        return NULL;
    cl_device_id devices[EK_MAX_DEVICES] = {0};
    size_t sizes[EK_MAX_DEVICES] = {0};
    char *binaries[EK_MAX_DEVICES] = {0};
    size_t bytes = 0;
    clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &bytes);
    const size_t count = bytes <= sizeof devices ? bytes / sizeof(cl_device_id) : 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL);
    /* PoCL lists every device, but only the binaries that were built, so ours may be out of place.
     */
    size_t ours = count;
    for (size_t i = 0; i < count; i++)
        if (sizes[i] > 0 && (ours == count || devices[i] == context->device.info.id))
            ours = i;
    if (ours == count)
        return NULL;
    *size = sizes[ours];
    binaries[ours] = calloc(*size + 1, 1);
    if (binaries[ours] &&
        !clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries, NULL))
        return binaries[ours];
    free(binaries[ours]);
    return NULL;
}

static ekiln_status build_binary(const ekiln_context *context, const kg_source *source,
                                 const void *binary, size_t size, cl_program *program)
{
    cl_int code = CL_SUCCESS;
    *program = clCreateProgramWithBinary(context->opencl, 1, &context->device.info.id, &size,
                                         (const unsigned char *[]){binary}, NULL, &code);
    EK_TRY(ek_opencl_status(code, "load a program"));
    return build(context, *program, source);
}

static ekiln_status rebuild_patched(const ekiln_context *context, const kg_source *source,
                                    cl_program *program)
{
    size_t size = 0;
    char *binary = read_binary(context, *program, &size);
    char *patched = binary ? source->patch(binary) : NULL;
    free(binary);
    if (!patched)
        return EK_FAIL(EKILN_BUILD_FAILED, "the driver's binary of %s is not in the expected form",
                       source->name);
    clReleaseProgram(*program);
    const ekiln_status status =
        build_binary(context, source, patched, strlen(patched) + 1, program);
    free(patched);
    return status;
}

/* NULL unless there is a binary and the driver accepts it. */
static cl_program try_binary(const ekiln_context *context, const kg_source *source,
                             const void *binary, size_t size)
{
    cl_program program = NULL;
    if (binary && build_binary(context, source, binary, size, &program) == EKILN_OK)
        return program;
    if (program)
        clReleaseProgram(program);
    return NULL;
}

static cl_program load(const ekiln_context *context, const kg_source *source, const ek_key *key)
{
    size_t size = 0;
    const void *packed = ek_context_find(context, EK_RECORD_PROGRAM, key, &size);
    cl_program program = try_binary(context, source, packed, size);
    if (program)
        return program;
    if (packed)
        ek_log(context, EKILN_LOG_WARNING, "the driver refused a pack's binary of %s",
               source->name);
    void *cached = ek_cache_load(&context->cache, key, &size);
    program = try_binary(context, source, cached, size);
    free(cached);
    return program;
}

static ekiln_status compile(const ekiln_context *context, const kg_source *source,
                            cl_program *program)
{
    if (context->require_cached)
        return EK_FAIL(EKILN_NOT_CACHED,
                       "the kernel %s for %s with driver %s is in no pack and not in the cache, "
                       "and compiling is ruled out",
                       source->name, context->device.info.name, context->device.info.driver);
    if (!ek_has_room((size_t)COMPILER_MIB << 20))
        return EK_FAIL(EKILN_OUT_OF_MEMORY,
                       "the host has less than the %d MiB that compiling the kernel %s may take",
                       COMPILER_MIB, source->name);
    ek_log(context, EKILN_LOG_INFO, "compiling %s", source->name);
    cl_int code = CL_SUCCESS;
    const char *text = source->text;
    *program = clCreateProgramWithSource(context->opencl, 1, &text, NULL, &code);
    EK_TRY(ek_opencl_status(code, "create a program"));
    EK_TRY(build(context, *program, source));
    return source->patch ? rebuild_patched(context, source, program) : EKILN_OK;
}

static ek_program *find(const ekiln_context *context, const ek_key *key)
{
    ek_program *known = context->programs;
    while (known && memcmp(&known->key, key, sizeof *key) != 0)
        known = known->next;
    return known;
}

static ekiln_status obtain(ekiln_context *context, const kg_source *source, cl_program *program)
{
    const ek_key key = ek_context_key(context, source->text, source->options);
    const ek_program *known = find(context, &key);
    if (known) {
        *program = known->opencl;
        return EKILN_OK;
    }
    ek_program *added = malloc(sizeof *added);
    if (!added)
        return EK_FAIL_HOST_MEMORY();
    *program = load(context, source, &key);
    const bool loaded = *program;
    const ekiln_status status = loaded ? EKILN_OK : compile(context, source, program);
    if (status != EKILN_OK) {
        if (*program)
            clReleaseProgram(*program);
        free(added);
        return status;
    }
    *added = (ek_program){context->programs, key, *program, !loaded && *context->cache.directory};
    context->programs = added;
    context->stats.programs_loaded += loaded;
    context->stats.programs_compiled += !loaded;
    return EKILN_OK;
}

void ek_program_keep(ekiln_context *context, const kg_source *source)
{
    const ek_key key = ek_context_key(context, source->text, source->options);
    ek_lock_acquire(&context->lock);
    ek_program *program = find(context, &key);
    size_t size = 0;
    char *binary = program->unsaved ? read_binary(context, program->opencl, &size) : NULL;
    program->unsaved = false;
    ek_lock_release(&context->lock);
    if (binary)
        ek_context_store(context, &key, binary, size);
    free(binary);
}

void *ek_program_binary(ekiln_context *context, const ek_key *key, size_t *size)
{
    ek_lock_acquire(&context->lock);
    const ek_program *program = find(context, key);
    char *binary = program ? read_binary(context, program->opencl, size) : NULL;
    ek_lock_release(&context->lock);
    return binary;
}

ekiln_status ek_program_kernel(ekiln_context *context, const kg_source *source, cl_kernel *kernel)
{
    if (source->failed)
        return EK_FAIL_HOST_MEMORY();
    cl_program program = NULL;
    ek_lock_acquire(&context->lock);
    const ekiln_status status = obtain(context, source, &program);
    ek_lock_release(&context->lock);
    EK_TRY(status);
    cl_int code = CL_SUCCESS;
    *kernel = clCreateKernel(program, source->name, &code);
    return ek_opencl_status(code, "create a kernel");
}

void ek_programs_free(ekiln_context *context)
{
    while (context->programs) {
        ek_program *program = context->programs;
        context->programs = program->next;
        clReleaseProgram(program->opencl);
        free(program);
    }
}
