/* Compiling ahead of time.
 *
 * A manifest is text with a job on each line, such as "psd f32 order=1000..4000". A pack holds a
 * manifest and, for any number of targets, every program that its jobs could need. A target is a
 * device, less the features that were avoided, a driver and a version of this library. A manifest
 * opens as a pack with no target.
 *
 * A pack never changes, so any number of threads and contexts may share one. Its programs are code
 * that the driver will run: the checksum guards against damage, not tampering. */
#ifndef EIGENKILN_PACK_H
#define EIGENKILN_PACK_H

#include <eigenkiln/eigenkiln.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Opens a pack or a manifest. One that is malformed or damaged is EKILN_FILE_ERROR. */
EKILN_API ekiln_status ekiln_pack_open(const char *path, ekiln_pack **pack);

/* The same from bytes, which it copies. `name` is for messages, and may be NULL. */
EKILN_API ekiln_status ekiln_pack_open_memory(const void *bytes, size_t size, const char *name,
                                              ekiln_pack **pack);

/* A new pack with the jobs and the targets of all of these. It needs no device. A target keeps its
 * tuning unless some of its jobs were built only with another, or with none. */
EKILN_API ekiln_status ekiln_pack_merge(ekiln_pack *const *packs, size_t count,
                                        ekiln_pack **merged);

/* Contexts keep their packs alive, so the two may be destroyed in either order. NULL is ignored. */
EKILN_API void ekiln_pack_destroy(ekiln_pack *pack);

/* Its pointers last as long as the pack. */
typedef struct ekiln_pack_info {
    size_t size;
    const void *bytes; /* what to save as a file */
    size_t byte_count;
    const char *manifest;
    size_t jobs;
    size_t targets;
} ekiln_pack_info;

#define EKILN_PACK_INFO_INIT                                                                       \
    {                                                                                              \
        sizeof(ekiln_pack_info), NULL, 0, NULL, 0, 0                                               \
    }

/* Its pointers last as long as the pack. */
typedef struct ekiln_target_info {
    size_t size;
    const char *library; /* as ekiln_version() */
    const char *device;
    const char *driver;
    const char *platform;
    size_t jobs; /* fewer than the pack's, if others were merged in after it was built */
    size_t programs;
    size_t verdicts;     /* of self-tests */
    bool tuned;          /* it holds what tune.h found, and the programs for that */
    const char *avoided; /* the features that its context left unused, as in "f64 shuffles" */
} ekiln_target_info;

#define EKILN_TARGET_INFO_INIT                                                                     \
    {                                                                                              \
        sizeof(ekiln_target_info), NULL, NULL, NULL, NULL, 0, 0, 0, false, NULL                    \
    }

EKILN_API ekiln_status ekiln_pack_describe(const ekiln_pack *pack, ekiln_pack_info *info);
EKILN_API ekiln_status ekiln_pack_describe_target(const ekiln_pack *pack, size_t index,
                                                  ekiln_target_info *info);

/* EKILN_OK if all the pack's jobs were built for the context's device, features and driver by this
 * version of the library. Otherwise it is stale: the status is EKILN_NOT_CACHED, and the cause says
 * why. */
EKILN_API ekiln_status ekiln_pack_check(const ekiln_pack *pack, const ekiln_context *context);

/* ---- Prebuilding ---- */

typedef struct ekiln_prebuild_options {
    size_t size;
    ekiln_progress_callback *progress; /* what was compiled before it cancels stays in the cache */
    void *progress_user;
} ekiln_prebuild_options;

#define EKILN_PREBUILD_OPTIONS_INIT                                                                \
    {                                                                                              \
        sizeof(ekiln_prebuild_options), NULL, NULL                                                 \
    }

/* Compiles every program that the jobs could need on any input into the context and its cache, and
 * runs the self-tests. It allocates none of the jobs' device memory, and other threads may use the
 * context meanwhile. `options` may be NULL.
 *
 * Unless `built` is NULL, it receives a new pack: `jobs` with the context's target added, and
 * without the targets of other versions of the library. The target gets the tuning that the cache
 * has now, or else the context's. If `built` is NULL, a cache that cannot be written is
 * EKILN_FILE_ERROR. */
EKILN_API ekiln_status ekiln_prebuild(ekiln_context *context, const ekiln_pack *jobs,
                                      const ekiln_prebuild_options *options, ekiln_pack **built);

/* ---- Reading the generated code ---- */

/* The library fills it, and it lasts until the callback returns. */
typedef struct ekiln_kernel_info {
    size_t size;
    const char *name;
    const char *source; /* a whole OpenCL C program */
    const char *build_options;
    size_t group_size;
} ekiln_kernel_info;

typedef void ekiln_kernel_callback(void *user, const ekiln_kernel_info *kernel);

/* The names of the built-in device profiles, such as "nvidia-sm90"; NULL past the last. */
EKILN_API const char *ekiln_profile_name(size_t index);

/* Both report each program that a prebuild would compile if no self-test failed. They compile
 * nothing, and the second needs no device. */
EKILN_API ekiln_status ekiln_kernels_for_context(const ekiln_context *context,
                                                 const ekiln_pack *jobs,
                                                 ekiln_kernel_callback *callback, void *user);
EKILN_API ekiln_status ekiln_kernels_for_profile(const char *profile, const ekiln_pack *jobs,
                                                 ekiln_kernel_callback *callback, void *user);

#ifdef __cplusplus
}
#endif

#endif
