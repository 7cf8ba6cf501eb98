#include "kernelgen/profiles.h"

const kg_named_profile KG_PROFILES[] = {
    /* An A100. */
    {"nvidia-sm80",
     {.has_f64 = true,
      .compute_units = 108,
      .max_group_size = 1024,
      .local_bytes = 48 * 1024,
      .nvidia_sm = 80,
      .lanes = 32}},
    /* An H100. */
    {"nvidia-sm90",
     {.has_f64 = true,
      .compute_units = 132,
      .max_group_size = 1024,
      .local_bytes = 227 * 1024,
      .nvidia_sm = 90,
      .has_wgmma = true,
      .lanes = 32}},
    /* The least local memory that OpenCL 1.2 allows, and none of its optional features. */
    {"opencl-1.2", {.compute_units = 1, .max_group_size = 256, .local_bytes = 32 * 1024}},
    {0},
};
