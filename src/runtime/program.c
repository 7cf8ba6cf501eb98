#include "src/runtime/program.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef struct ek_program {
    struct ek_program *next;
    XXH128_hash_t key;
    cl_program opencl;
} ek_program;

static ekiln_status build(const ekiln_context *context, cl_program program, const char *name)
{
    cl_device_id device = context->device.info.id;
    /* Some drivers print a count of warnings on standard error; -w keeps them quiet. */
    const cl_int code = clBuildProgram(program, 1, &device, "-cl-std=CL1.2 -w", NULL, NULL);
    if (code == CL_SUCCESS)
        return EKILN_OK;
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log)
        return EK_FAIL_HOST_MEMORY();
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    ek_explain("the kernel %s did not build (OpenCL error %d):\n%s", name, code, log);
    free(log);
    return EKILN_BUILD_FAILED;
}

/* A program has a binary for each device of its context, and only ours is not empty. Returns it
 * with a terminator, or NULL. */
static char *read_binary(cl_program program)
{
    cl_uint devices = 0;
    clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof devices, &devices, NULL);
    size_t *sizes = calloc(devices + 1, sizeof *sizes);
    char **binaries = calloc(devices + 1, sizeof *binaries);
    char *binary = NULL;
    if (sizes && binaries) {
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, devices * sizeof *sizes, sizes, NULL);
        for (cl_uint i = 0; i < devices && !binary; i++)
            binary = binaries[i] = sizes[i] ? calloc(sizes[i] + 1, 1) : NULL;
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, devices * sizeof *binaries, binaries, NULL);
    }
    free(sizes);
    free(binaries);
    return binary;
}

static ekiln_status rebuild_patched(const ekiln_context *context, const kg_source *source,
                                    cl_program *program)
{
    char *binary = read_binary(*program);
    char *patched = binary ? source->patch(binary) : NULL;
    free(binary);
    if (!patched)
        return EK_FAIL(EKILN_BUILD_FAILED, "the driver's binary of %s is not in the expected form",
                       source->name);
    cl_int code = CL_SUCCESS;
    const size_t size = strlen(patched) + 1;
    clReleaseProgram(*program);
    *program = clCreateProgramWithBinary(context->opencl, 1, &context->device.info.id, &size,
                                         (const unsigned char **)&patched, NULL, &code);
    free(patched);
    EK_TRY(ek_opencl_status(code, "load a program"));
    return build(context, *program, source->name);
}

static ekiln_status compile(const ekiln_context *context, const kg_source *source,
                            cl_program *program)
{
    ek_log(context, EKILN_LOG_INFO, "compiling %s", source->name);
    cl_int code = CL_SUCCESS;
    const char *text = source->text;
    *program = clCreateProgramWithSource(context->opencl, 1, &text, NULL, &code);
    EK_TRY(ek_opencl_status(code, "create a program"));
    EK_TRY(build(context, *program, source->name));
    return source->patch ? rebuild_patched(context, source, program) : EKILN_OK;
}

static ekiln_status find_or_compile(ekiln_context *context, const kg_source *source,
                                    cl_program *program)
{
    const XXH128_hash_t key = XXH3_128bits(source->text, source->length);
    for (const ek_program *known = context->programs; known; known = known->next) {
        *program = known->opencl;
        if (XXH128_isEqual(known->key, key))
            return EKILN_OK;
    }
    ek_program *added = malloc(sizeof *added);
    if (!added)
        return EK_FAIL_HOST_MEMORY();
    const ekiln_status status = compile(context, source, program);
    if (status != EKILN_OK) {
        if (*program)
            clReleaseProgram(*program);
        free(added);
        return status;
    }
    *added = (ek_program){context->programs, key, *program};
    context->programs = added;
    context->stats.programs_compiled++;
    return EKILN_OK;
}

ekiln_status ek_program_kernel(ekiln_context *context, const kg_source *source, cl_kernel *kernel)
{
    if (source->failed)
        return EK_FAIL_HOST_MEMORY();
    cl_program program = NULL;
    ek_lock_acquire(&context->lock);
    const ekiln_status status = find_or_compile(context, source, &program);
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
