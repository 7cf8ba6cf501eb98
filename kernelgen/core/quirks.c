#include "kernelgen/core/quirks.h"

#include <string.h>

/* PoCL keeps a counted handle for each kernel and width of grid, for the whole process. When a
 * launch ends, old versions release the kernel's newest handle, and abort if that is not the one in
 * use. The third dimension adds nothing to the width (pocl_cmd_max_grid_dim_width, in PoCL's
 * common.c), so there a kernel has one handle. */
static void count_groups_along_z(kg_source *source)
{
    kg_define_text(source, "get_group_id(axis)", "get_group_id(2)");
    kg_define_text(source, "get_num_groups(axis)", "get_num_groups(2)");
    kg_define_text(source, "get_global_id(axis)", "(get_group_id(0) * GROUP + get_local_id(0))");
    kg_define_text(source, "get_global_size(axis)", "(get_num_groups(0) * GROUP)");
}

/* Where code after a loop can be reached in two ways, PoCL 7.1 runs it for a group's first item,
 * and then for the others. If there are no others, it runs it for the first one twice. So a lone
 * item gets a partner, which returns at once. */
static void pair_lone_item(kg_source *source, bool along_z)
{
    kg_print(source, "static inline bool is_partner(void) { return get_local_id(0) > 0; }\n");
    kg_define_text(source, "get_local_id(axis)", "(size_t)0");
    kg_define_text(source, "barrier(fences)", "(void)0");
    if (!along_z) {
        kg_define_text(source, "get_global_id(axis)", "get_group_id(0)");
        kg_define_text(source, "get_global_size(axis)", "get_num_groups(0)");
    }
}

/* Once an item has used up its rounds, each of its loops ends after one. So the kernel ends with a
 * loop of three, wherever it returns. */
static void watch_loops(kg_source *source, const char *body)
{
    kg_define_text(source, "return", "goto watch");
    kg_print(source, "%.*s", (int)(strrchr(body, '}') - body), body);
    kg_code(source, CL(
        watch:;
        uint watched = 1;
        for (uint round = 0; round < get_work_dim() + 2; round++)
            watched = watched * watched + 1;
        if (watched != 26)
            *loops_were_cut = 1;
    ));
    kg_print(source, "}\n");
}

void kg_generate(kg_source *source, kg_generator *generator, const kg_profile *profile,
                 const void *spec)
{
    const kg_quirks *quirks = &profile->quirks;
    generator(source, profile, spec);
    const bool pairs = quirks->repeats_lone_items && source->group_size == 1;
    if (source->failed || !(pairs || quirks->miscounts_wider_grids || quirks->loop_limit))
        return;

    kg_source plain = *source;
    source->text = NULL;
    source->length = source->capacity = 0;
    if (quirks->miscounts_wider_grids)
        count_groups_along_z(source);
    if (pairs)
        pair_lone_item(source, quirks->miscounts_wider_grids);

    const char *kernel = strstr(plain.text, "KERNEL void ");
    const char *parameters = kernel + strlen("KERNEL ");
    const char *body = strchr(parameters, '{') + 1, *closing = body;
    while (*closing != ')')
        closing--;
    kg_print(source, "%.*s%s %.*s%s) {\n", (int)(kernel - plain.text), plain.text,
             pairs ? "kernel __attribute__((reqd_work_group_size(2, 1, 1)))" : "KERNEL",
             (int)(closing - parameters), parameters,
             quirks->loop_limit ? ", global int *loops_were_cut" : "");
    if (pairs)
        kg_print(source, "    if (is_partner()) return;\n");
    if (quirks->loop_limit)
        watch_loops(source, body);
    else
        kg_print(source, "%s", body);
    source->group_size += pairs;
    kg_source_free(&plain);
}
