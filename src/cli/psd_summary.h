/* What `eigenkiln psd` prints. */
#ifndef CLI_PSD_SUMMARY_H
#define CLI_PSD_SUMMARY_H

#include "command.h"

#include <eigenkiln/psd.h>

void psd_print_summary(const command *cmd, const ekiln_psd_options *options, bool of_cones,
                       const ekiln_psd_report *report, const ekiln_status *statuses);

#endif
