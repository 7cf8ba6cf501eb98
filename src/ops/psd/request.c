#include "src/ops/psd/request.h"

#include <stdio.h>

const char *ekiln_psd_method_name(ekiln_psd_method method)
{
    static const char *const names[] = {"eigendecomposition", "filter", "cholesky", "subspace"};
    return (size_t)method < sizeof names / sizeof *names ? names[method] : NULL;
}

static double error_ratio(const ekiln_psd_report *report)
{
    return report->estimated_error > 0 ? report->estimated_error / report->error_bound : 0;
}

static void merge(ekiln_psd_report *total, const ekiln_psd_report *one)
{
    const bool is_worst =
        total->precision == EKILN_PRECISION_AUTO || error_ratio(one) > error_ratio(total);
    const ekiln_psd_report other = is_worst ? *total : *one;
    if (is_worst)
        *total = *one;
    total->products += other.products;
    total->scan_ms += other.scan_ms;
    total->sketch_ms += other.sketch_ms;
    total->deflate_ms += other.deflate_ms;
    total->design_ms += other.design_ms;
    total->filter_ms += other.filter_ms;
    total->check_ms += other.check_ms;
    total->write_ms += other.write_ms;
}

void ek_request_note(ek_request *run, ekiln_status status)
{
    if (ek_spares_the_others(run->worst) &&
        (status > run->worst || !ek_spares_the_others(status))) {
        run->worst = status;
        snprintf(run->cause, sizeof run->cause, "%s", ekiln_last_error());
    }
}

void ek_request_record(const ekiln_psd *plan, ek_request *run, size_t slot, ekiln_status status,
                       const ekiln_psd_report *report)
{
    plan->statuses[ek_index_of(&plan->items, slot)] = status;
    if (ek_wrote_result(status))
        merge(&run->report, report);
    ek_request_note(run, status);
}
