/* An rtol that follows the input's change from run to run. A count sketch measures that change
 * without a copy of the input (Charikar, Chen and Farach-Colton, "Finding frequent items in data
 * streams", 2002). */
#ifndef EK_OPS_PSD_FOLLOW_H
#define EK_OPS_PSD_FOLLOW_H

#include "src/ops/psd/request.h"

/* For a request whose whole input is on the device. Sets its rtol. */
ekiln_status ek_follow_input(ekiln_psd *plan, ek_request *run);

#endif
