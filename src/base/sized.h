/* Public structs begin with their size, which is smaller in programs built for older releases.
 * A new field must therefore start at or past the struct's previous size, padding included. */
#ifndef EK_BASE_SIZED_H
#define EK_BASE_SIZED_H

#include <eigenkiln/eigenkiln.h>

/* Refuses a struct that did not come from its _INIT macro. NULL passes. */
ekiln_status ek_sized_check(const void *theirs, size_t our_size, const char *name);

/* The same for one that the call needs. */
ekiln_status ek_sized_require(const void *theirs, size_t our_size, const char *name);

/* Copies the caller's fields over the defaults in `ours`. NULL leaves them all. */
ekiln_status ek_sized_read(void *ours, const void *theirs, const char *name);

/* Copies the fields that the caller's struct has. It must have passed ek_sized_check. */
void ek_sized_write(void *theirs, const void *ours);

#endif
