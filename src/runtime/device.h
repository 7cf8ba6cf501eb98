/* What the generators need to know of a device. */
#ifndef EK_RUNTIME_DEVICE_H
#define EK_RUNTIME_DEVICE_H

#include "kernelgen/core/profile.h"

#include <eigenkiln/eigenkiln.h>

enum {
    EK_MAX_DEVICES = 256,
    EK_SMALLEST_USABLE_GROUP = 64
};

typedef struct ek_device {
    ekiln_device_info info;
    kg_profile profile;
    char versions[2][256]; /* of the device and the platform */
    char variant[320];     /* the device's version, and the features that were taken from it */
    unsigned local_bytes;  /* as the driver reports it, which may be less than the profile's */
    double speed;          /* a guess, only for comparing devices */
} ek_device;

/* Comes before any call to a driver, and fails where that would hang. */
ekiln_status ek_claim_drivers(void);

ekiln_status ek_device_read(cl_device_id id, uint64_t avoided_features, ek_device *device);

/* Refuses a device that cannot run the library's kernels. */
ekiln_status ek_device_check(const ek_device *device);

#endif
