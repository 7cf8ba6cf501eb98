#include "tests/embedding/injector.h"

#include <CL/cl.h>
#include <errno.h>
#include <execinfo.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_FRAMES = 48,
    MOST_FAULTS = 1 << 16
};

static holdings held;

static struct {
    bool every_call, armed;
    size_t calls, count;
    uint64_t stacks_failed[MOST_FAULTS];
    const char *function;
    void *frames[MOST_FRAMES];
    int depth;
} faults;

holdings held_now(void)
{
    return held;
}

const char *changed_since(const holdings *before)
{
    static const char *const names[RESOURCES] = {"host blocks", "contexts", "queues", "buffers",
                                                 "programs",    "kernels",  "events", "mappings"};
    for (int i = 0; i < RESOURCES; i++)
        if (held.count[i] != before->count[i])
            return names[i];
    return NULL;
}

void start_faults(bool every_call)
{
    faults.every_call = every_call;
    faults.count = 0;
}

void arm_fault(void)
{
    faults.armed = true;
    faults.calls = 0;
    faults.function = NULL;
}

const char *disarm_fault(void)
{
    faults.armed = false;
    return faults.function;
}

void print_fault_stack(void)
{
    backtrace_symbols_fd(faults.frames, faults.depth, STDERR_FILENO);
}

static bool stack_is_new(void)
{
    uint64_t hash = 0;
    for (int i = 0; i < faults.depth; i++)
        hash = (hash ^ (uintptr_t)faults.frames[i]) * 0x100000001b3;
    for (size_t i = 0; i < faults.count; i++)
        if (faults.stacks_failed[i] == hash)
            return false;
    if (faults.count == MOST_FAULTS)
        abort();
    faults.stacks_failed[faults.count] = hash;
    return true;
}

static bool fails(const char *function)
{
    if (!faults.armed || (faults.every_call && faults.calls++ < faults.count))
        return false;
    faults.depth = backtrace(faults.frames, MOST_FRAMES);
    if (!faults.every_call && !stack_is_new())
        return false;
    faults.count++;
    faults.function = function;
    faults.armed = false;
    return true;
}

/* Declares real_NAME, and begins the function that the linker puts in its place. */
#define WRAP(type, name, ...)                                                                      \
    __typeof__(name) real_##name __asm__("__real_" #name);                                         \
    __typeof__(name) wrap_##name __asm__("__wrap_" #name);                                         \
    type wrap_##name(__VA_ARGS__)

/* ---- Host memory ---- */

static bool allocation_fails(const char *function)
{
    if (!fails(function))
        return false;
    errno = ENOMEM;
    return true;
}

static void *counted(resource kind, void *object)
{
    held.count[kind] += object != NULL;
    return object;
}

WRAP(void *, malloc, size_t size)
{
    return allocation_fails("malloc") ? NULL : counted(HOST_BLOCKS, real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return allocation_fails("calloc") ? NULL : counted(HOST_BLOCKS, real_calloc(count, size));
}

WRAP(void *, realloc, void *block, size_t size)
{
    if (allocation_fails("realloc"))
        return NULL;
    return block ? real_realloc(block, size) : counted(HOST_BLOCKS, real_malloc(size));
}

WRAP(char *, strdup, const char *text)
{
    return allocation_fails("strdup") ? NULL : counted(HOST_BLOCKS, real_strdup(text));
}

WRAP(void, free, void *block)
{
    held.count[HOST_BLOCKS] -= block != NULL;
    real_free(block);
}

/* ---- OpenCL ---- */

#define LIST(...) __VA_ARGS__

#define CREATE(kind, type, name, parameters, arguments)                                            \
    WRAP(type, name, LIST parameters, cl_int *code)                                                \
    {                                                                                              \
        if (!fails(#name))                                                                         \
            return counted(kind, real_##name(LIST arguments, code));                               \
        if (code)                                                                                  \
            *code = CL_OUT_OF_HOST_MEMORY;                                                         \
        return NULL;                                                                               \
    }

/* A release never fails here, as nothing could be done about it. */
#define RELEASE(kind, type, name)                                                                  \
    WRAP(cl_int, name, type object)                                                                \
    {                                                                                              \
        held.count[kind]--;                                                                        \
        return real_##name(object);                                                                \
    }

#define RETAIN(kind, type, name)                                                                   \
    WRAP(cl_int, name, type object)                                                                \
    {                                                                                              \
        return fails(#name) ? CL_OUT_OF_HOST_MEMORY : real_##name(counted(kind, object));          \
    }

#define CALL(name, parameters, arguments)                                                          \
    WRAP(cl_int, name, LIST parameters)                                                            \
    {                                                                                              \
        return fails(#name) ? CL_OUT_OF_HOST_MEMORY : real_##name(LIST arguments);                 \
    }

#define QUERY(name, type)                                                                          \
    CALL(name, (type object, cl_uint what, size_t size, void *value, size_t *used),                \
         (object, what, size, value, used))

#define ENQUEUE(name, parameters, arguments)                                                       \
    WRAP(cl_int, name, LIST parameters, cl_uint waits, const cl_event *wait_list, cl_event *event) \
    {                                                                                              \
        if (fails(#name))                                                                          \
            return CL_OUT_OF_RESOURCES;                                                            \
        const cl_int code = real_##name(LIST arguments, waits, wait_list, event);                  \
        held.count[EVENTS] += event && code == CL_SUCCESS;                                         \
        return code;                                                                               \
    }

#include "tests/embedding/opencl_calls.h"

WRAP(cl_int, clEnqueueUnmapMemObject, cl_command_queue queue, cl_mem buffer, void *host,
     cl_uint waits, const cl_event *wait_list, cl_event *event)
{
    held.count[MAPPINGS]--;
    return real_clEnqueueUnmapMemObject(queue, buffer, host, waits, wait_list, event);
}

/* The work ends all the same, or it would race with the test's next step. */
WRAP(cl_int, clFinish, cl_command_queue queue)
{
    const cl_int code = real_clFinish(queue);
    return fails("clFinish") ? CL_OUT_OF_RESOURCES : code;
}
