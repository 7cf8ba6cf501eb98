/* Saving a pack, as itself or as C. */
#ifndef CLI_PACK_FILES_H
#define CLI_PACK_FILES_H

#include <eigenkiln/pack.h>

/* A NULL path is skipped. */
typedef struct pack_files {
    const char *pack;
    const char *c_source;
    const char *symbol; /* of the array in the C source */
} pack_files;

/* Finds what would stop save_pack, so that no work is wasted. */
bool can_save_pack(const pack_files *files);

/* No file is replaced until both are written. */
bool save_pack(const pack_files *files, const ekiln_pack_info *pack);

#endif
