#include "entry.h"
#include "json.h"
#include "message.h"
#include "options.h"

#include <stdio.h>
#include <stdlib.h>

static void print_text(size_t index, const ekiln_device_info *device)
{
    printf("%zu: %s\n   %s, driver %s\n   %s, %u compute units, %.1f GiB, %s%s\n   profile %s\n",
           index, device->name, device->platform, device->driver,
           device->is_gpu ? "GPU" : "not a GPU", device->compute_units,
           (double)device->memory_bytes / (1 << 30), device->has_f64 ? "f64" : "no f64",
           device->has_matrix_units ? ", matrix units" : "", device->profile);
}

static void print_json(json *out, size_t index, const ekiln_device_info *device)
{
    json_open(out, NULL, '{');
    json_number(out, "index", (double)index);
    json_text(out, "name", device->name);
    json_text(out, "platform", device->platform);
    json_text(out, "driver", device->driver);
    json_text(out, "profile", device->profile);
    json_bool(out, "gpu", device->is_gpu);
    json_bool(out, "f64", device->has_f64);
    json_bool(out, "matrix_units", device->has_matrix_units);
    json_number(out, "compute_units", device->compute_units);
    json_number(out, "memory_bytes", (double)device->memory_bytes);
    json_number(out, "largest_buffer_bytes", (double)device->largest_buffer_bytes);
    json_close(out, '}');
}

static int run_command(int argc, char **argv)
{
    bool as_json = false;
    const option_row rows[] = {{"json", NULL, "Print one JSON object.", .flag = &as_json}, {0}};
    const int parsed = parse_command_line(argc, argv, &(command_line){"devices [--json]", rows});
    if (parsed != PROCEED)
        return parsed;
    size_t count = 0;
    if (!succeeded(ekiln_device_count(&count)))
        return EXIT_FAILURE;

    json out = {0};
    if (as_json) {
        json_open(&out, NULL, '{');
        json_open(&out, "devices", '[');
    }
    for (size_t i = 0; i < count; i++) {
        ekiln_device_info device = EKILN_DEVICE_INFO_INIT;
        if (!succeeded(ekiln_device_describe(i, &device)))
            return EXIT_FAILURE;
        if (as_json)
            print_json(&out, i, &device);
        else
            print_text(i, &device);
    }
    if (as_json) {
        json_close(&out, ']');
        json_close(&out, '}');
    }
    return EXIT_SUCCESS;
}

const command_entry DEVICES_COMMAND = {"devices", run_command, "list the OpenCL devices"};
