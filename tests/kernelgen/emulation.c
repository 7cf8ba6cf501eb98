#include "tests/kernelgen/emulation.h"

enum {
    EMULATION_BYTES = 96 * 1024 /* of local memory, for the instructions' operands */
};

static void note_warning(void *user, ekiln_log_level level, const char *message)
{
    if (level != EKILN_LOG_WARNING)
        return;
    emulation *e = user;
    print_message("%s\n", message);
    snprintf(e->last_warning, sizeof e->last_warning, "%s", message);
    e->warnings++;
}

void begin_emulation(emulation *e, const char *profile, stand_in kind)
{
    kg_profile named = *kg_profile_named(profile);
    const kg_profile *real = &test_context->device.profile;
    if (real->max_group_size < named.max_group_size || (named.has_f64 && !real->has_f64) ||
        real->local_bytes < 64 * 1024 + EMULATION_BYTES)
        skip();
    if (named.local_bytes > real->local_bytes)
        named.local_bytes = real->local_bytes;
    named.emulated = true;
    named.wgmma = named.wgmma ? emulated_wgmma(kind) : NULL;
    for (kg_type type = 0; type < KG_OPERAND_TYPES; type++)
        if (named.units[type]) {
            e->units[type] = emulated_instruction(named.units[type], kind);
            named.units[type] = &e->units[type];
        }

    e->context = context_without(named.has_f64 ? 0 : EKILN_FEATURE_F64);
    e->context->device.profile = named;
    e->context->device.local_bytes = real->local_bytes;
    e->context->log = note_warning;
    e->context->log_user = e;
    e->warnings = 0;
}
