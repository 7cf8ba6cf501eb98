/* What a generator may know of a device. It is plain data, so that any device's kernels can be
 * written on any machine. */
#ifndef KG_PROFILE_H
#define KG_PROFILE_H

#include <stdbool.h>

/* Whose extensions the compiler takes, which under another's driver is not the device's maker. */
typedef enum kg_vendor {
    KG_NO_VENDOR,
    KG_NVIDIA,
    KG_AMD,
    KG_INTEL
} kg_vendor;

/* A matrix instruction for each type of operand, or NULL. */
typedef struct kg_matrix_units {
    const struct kg_mma *f16, *bf16, *f64;
} kg_matrix_units;

typedef struct kg_profile {
    const char *name;
    kg_vendor vendor;
    bool is_cpu;
    bool has_f64;
    unsigned compute_units; /* that each run whole groups */
    unsigned max_group_size;
    unsigned local_bytes;
    unsigned registers; /* the 32-bit words that each of 256 items can hold without spilling */
    unsigned lanes;     /* the items that can shuffle among themselves; 0 if none can */
    kg_matrix_units units;
    unsigned nvidia_sm; /* 90 for sm_90; 0 for other vendors, or to leave matrix units unused */
    bool has_wgmma;
    bool has_large_registers; /* a kernel may ask for twice as many */
    bool emulated; /* plain OpenCL C stands in for the vendor's, so that tests run on any device */
} kg_profile;

#endif
