/* Listing the devices, and choosing one. */
#ifndef EK_RUNTIME_DEVICE_CHOICE_H
#define EK_RUNTIME_DEVICE_CHOICE_H

#include "src/runtime/device.h"

/* `wanted` is as ekiln_context_options.device. */
ekiln_status ek_device_choose(const char *wanted, cl_device_id *id);

#endif
