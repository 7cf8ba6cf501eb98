/* What a generator may know of a device. It is plain data, so that any device's kernels can be
 * written on any machine. */
#ifndef KG_PROFILE_H
#define KG_PROFILE_H

#include <stdbool.h>

typedef struct kg_profile {
    bool is_cpu;
    bool has_f64;
    unsigned compute_units;
    unsigned max_group_size;
    unsigned local_bytes;
    unsigned nvidia_sm; /* 90 for sm_90; 0 for other vendors, or to leave matrix units unused */
    bool has_wgmma;
    unsigned lanes; /* the items that can shuffle among themselves; 0 if none can */
    bool emulated;  /* through local memory, so that tests run such kernels on any device */
} kg_profile;

#endif
