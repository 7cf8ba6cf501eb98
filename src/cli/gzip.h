/* Files that zlib compresses, as streams. */
#ifndef CLI_GZIP_H
#define CLI_GZIP_H

#include <stdio.h>

/* Takes over the descriptor. `mode` is "rb" or "wb". NULL sets errno, and so does damaged data,
 * which reads as an error. */
FILE *open_gzip(int descriptor, const char *mode);

#endif
