#include "psd_summary.h"

#include <math.h>
#include <stdio.h>

static void print_json(const command *cmd, size_t batch, const ekiln_psd_report *report,
                       const ekiln_status *statuses)
{
    const struct {
        const char *key;
        double value;
    } numbers[] = {
        {"estimated_error", report->estimated_error},
        {"error_bound", report->error_bound},
        {"stages", report->stages},
        {"products", report->products},
        {"attempts", report->attempts},
        {"deflated", report->deflated},
        {"spectrum_low", report->spectrum_low},
        {"spectrum_high", report->spectrum_high},
        {"scan_ms", report->scan_ms},
        {"sketch_ms", report->sketch_ms},
        {"deflate_ms", report->deflate_ms},
        {"design_ms", report->design_ms},
        {"filter_ms", report->filter_ms},
        {"check_ms", report->check_ms},
        {"write_ms", report->write_ms},
    };
    json out = {0};
    json_open(&out, NULL, '{');
    command_print_json(cmd, &out, report->workspace_bytes);
    json_bool(&out, "met", report->met);
    json_bool(&out, "narrowed", report->narrowed);
    json_text(&out, "method", ekiln_psd_method_name(report->method));
    json_text(&out, "precision", ekiln_precision_name(report->precision));
    json_text(&out, "engine",
              report->engine == EKILN_ENGINE_AUTO ? "none" : ekiln_engine_name(report->engine));
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        json_number(&out, numbers[i].key, numbers[i].value);
    command_print_failed(&out, statuses, batch);
    json_close(&out, '}');
}

/* Heights go with the square root of the count, so that a few outliers still show. */
static void print_histogram(const ekiln_psd_report *report)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double tallest = 0;
    for (size_t i = 0; i < EKILN_PSD_HISTOGRAM_BINS; i++)
        tallest = fmax(tallest, report->histogram[i]);
    if (tallest == 0) {
        printf("spectrum  within %.3g and %.3g\n", report->spectrum_low, report->spectrum_high);
        return;
    }
    printf("spectrum  %.3g ", report->spectrum_low);
    for (size_t i = 0; i < EKILN_PSD_HISTOGRAM_BINS; i++)
        fputs(
            bars[report->histogram[i] < 0.01 ? 0
                                             : (int)ceil(8 * sqrt(report->histogram[i] / tallest))],
            stdout);
    printf(" %.3g\n", report->spectrum_high);
}

void psd_print_summary(const command *cmd, const ekiln_psd_options *options, bool of_cones,
                       const ekiln_psd_report *report, const ekiln_status *statuses)
{
    if (cmd->as_json) {
        print_json(cmd, options->batch, report, statuses);
        return;
    }
    const size_t missed = count_failed(statuses, options->batch);
    printf("wrote     %s, %sorder %zu, %s\n", cmd->output, of_cones ? "up to " : "", options->order,
           ekiln_dtype_name(options->dtype));
    if (options->batch != 1)
        printf("batch     %zu %s, %zu missed; the worst follows\n", options->batch,
               of_cones ? "cones" : "matrices", missed);
    printf("error     %.2e, %s the bound of %.2e\n", report->estimated_error,
           report->met ? "within" : "OUTSIDE", report->error_bound);
    print_histogram(report);
    if (report->method != EKILN_PSD_FILTER)
        printf("method    %s\n", report->precision == EKILN_PRECISION_EXACT
                                     ? "exact"
                                     : ekiln_psd_method_name(report->method));
    else
        printf("method    %s precision on the %s engine: %u stages, %u products, %u deflated\n",
               ekiln_precision_name(report->precision), ekiln_engine_name(report->engine),
               report->stages, report->products, report->deflated);
    printf("time      %.2f ms on %s\n", cmd->time_ms, cmd->device.name);
}
