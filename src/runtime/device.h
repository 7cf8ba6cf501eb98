/* Finding a device, and reading what the generators need to know of it. */
#ifndef EK_DEVICE_H
#define EK_DEVICE_H

#include "kernelgen/profile.h"

#include <eigenkiln/eigenkiln.h>

enum {
    EK_MAX_DEVICES = 256
};

typedef struct ek_device {
    ekiln_device_info info;
    kg_profile profile;
    char versions[2][256]; /* of the device and the platform */
} ek_device;

/* `wanted` is as ekiln_context_options.device. */
ekiln_status ek_device_choose(const char *wanted, cl_device_id *id);

ekiln_status ek_device_read(cl_device_id id, uint64_t avoided_features, ek_device *device);

#endif
