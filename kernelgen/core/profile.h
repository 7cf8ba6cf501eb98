/* What a generator may know of a device. It is plain data, so that any device's kernels can be
 * written on any machine. */
#ifndef KG_CORE_PROFILE_H
#define KG_CORE_PROFILE_H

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

/* The exponent of FLT_MIN / FLT_EPSILON. Beside smaller numbers, flushing loses more than rounding.
 */
enum {
    KG_LEAST_UNFLUSHED = -103
};

/* Faults of a driver, which quirks.h works around. */
typedef struct kg_quirks {
    bool miscounts_wider_grids; /* PoCL before 7 */
    bool repeats_lone_items;    /* PoCL from 6 */
    unsigned loop_limit;        /* the rounds that llvmpipe allows all of an item's loops, or 0 */
} kg_quirks;

typedef struct kg_profile {
    const char *name;
    kg_vendor vendor;
    bool is_cpu;
    bool has_f64;
    bool flushes_subnormals;     /* f32 arithmetic takes them for 0 */
    bool units_flush_subnormals; /* the matrix units do that to 16-bit operands */
    unsigned compute_units;      /* that each run whole groups */
    unsigned max_group_size;
    unsigned local_bytes;
    unsigned registers; /* the 32-bit words that each of 256 items can hold without spilling */
    unsigned lanes;     /* the items that can shuffle among themselves; 0 if none can */
    kg_matrix_units units;
    unsigned f64_slowdown; /* the rate of FMAs in f32 over that in f64 */
    kg_quirks quirks;
    unsigned nvidia_sm; /* 90 for sm_90; 0 for other vendors, or to leave matrix units unused */
    bool has_wgmma;
    bool has_large_registers; /* a kernel may ask for twice as many */
    bool emulated; /* plain OpenCL C stands in for the vendor's, so that tests run on any device */
} kg_profile;

#endif
