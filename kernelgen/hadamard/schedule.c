#include "kernelgen/hadamard/schedule.h"

#include "kernelgen/hadamard/access.h"
#include "kernelgen/hadamard/steps.h"
#include "kernelgen/hadamard/units.h"

enum {
    LARGEST_GROUP = 512,
    DEEPEST_READ = 16,
    SMALL_TILE_BYTES = 16 << 10, /* short blocks are gathered up to this */
    MIDDLE_TILE_BYTES = 32 << 10,
    LARGE_TILE_BYTES = 64 << 10, /* a few of these still share a compute unit */
    LARGEST_TILE_BYTES = 256 << 10,
    PREFETCH_BYTES = 2 << 20
};

/* The sums that local memory holds. NVIDIA's driver keeps a few bytes of the 48 KiB that it
 * reports, and emulated lanes take a word for each item. */
static unsigned local_room(const kg_profile *profile, kg_type type)
{
    const unsigned bytes = kg_least(profile->local_bytes, LARGEST_TILE_BYTES);
    const bool all_ours = bytes == kg_power_within(bytes) && !profile->emulated;
    return (all_ours ? bytes : bytes - 4 * LARGEST_GROUP) / kg_sum_bytes(type);
}

static bool has_factor(const kg_hadamard_spec *spec)
{
    return spec->factor_order > 1 || spec->factor[0] < 0;
}

/* Sets the shape of each pass, with tiles of at most this size. The factor goes in the last. */
static void split(const kg_hadamard_spec *spec, unsigned tile, kg_hadamard_schedule *schedule)
{
    const unsigned fewest_columns = KG_LINE_BYTES / kg_sum_bytes(spec->type);
    *schedule = (kg_hadamard_schedule){0};
    for (unsigned inner = 1, done = 0; !done;) {
        const unsigned rest = spec->length / inner;
        const unsigned fits = tile / kg_least(inner, fewest_columns);
        done = rest <= fits || rest == spec->factor_order;
        const unsigned order =
            done ? rest : kg_power_within(kg_least(rest / spec->factor_order, fits));
        unsigned columns = inner;
        while (columns > 1 && order * columns > tile)
            columns /= 2;
        schedule->passes[schedule->count++] = (kg_hadamard_pass){
            .order = order,
            .columns = columns,
            .inner = inner,
            .whole_rows = order == spec->length,
            .factor_order = done && has_factor(spec) ? spec->factor_order : 0,
        };
        inner *= order;
    }
}

/* Takes the smallest tiles that need no more passes than the largest, so that groups overlap. */
static void split_well(const kg_hadamard_spec *spec, unsigned room, kg_hadamard_schedule *schedule)
{
    split(spec, room, schedule);
    const unsigned fewest = schedule->count;
    unsigned tile = MIDDLE_TILE_BYTES / kg_sum_bytes(spec->type);
    do {
        split(spec, kg_least(tile, room), schedule);
        tile *= 2;
    } while (schedule->count > fewest);
}

/* The columns that fill so many bytes of a line, if the matrices have that many. Steps take a
 * single column for a row, so there are at least two. */
static unsigned strip_of(const kg_hadamard_spec *spec, unsigned bytes)
{
    unsigned columns = bytes / kg_bytes(spec->type);
    while (columns > 2 && columns / 2 >= spec->columns)
        columns /= 2;
    return columns;
}

/* A whole cache line if the tile stays small, and else half of one, or as much as fits. */
static unsigned strip_for(const kg_hadamard_spec *spec, unsigned order, unsigned room)
{
    const bool is_small =
        order * strip_of(spec, KG_LINE_BYTES) <= LARGE_TILE_BYTES / kg_sum_bytes(spec->type);
    unsigned columns = strip_of(spec, is_small ? KG_LINE_BYTES : KG_LINE_BYTES / 2);
    while (columns > 2 && order * columns > room)
        columns /= 2;
    return columns;
}

/* Shares the length evenly among `count` passes, with the factor in the last. False if one that
 * could be cut further has no room for strips of so many bytes. */
static bool share_length(const kg_hadamard_spec *spec, unsigned room, unsigned count,
                         unsigned bytes, unsigned *orders)
{
    for (unsigned i = 0; i < count; i++)
        orders[i] = i + 1 < count ? 1 : spec->factor_order;
    bool fits = true;
    for (unsigned rest = spec->length / spec->factor_order; rest > 1; rest /= 2) {
        unsigned least = 0;
        for (unsigned i = 1; i < count; i++)
            least = orders[i] < orders[least] ? i : least;
        orders[least] *= 2;
        fits &= orders[least] <= room / strip_of(spec, bytes);
    }
    return fits;
}

/* A second pass halves the speed, so one pass makes do with strips of a sector. */
static void split_columns(const kg_hadamard_spec *spec, unsigned room,
                          kg_hadamard_schedule *schedule)
{
    unsigned orders[KG_MOST_PASSES];
    unsigned count = 1;
    while (!share_length(spec, room, count, count == 1 ? KG_SECTOR_BYTES : KG_LINE_BYTES / 2,
                         orders) &&
           count < KG_MOST_PASSES)
        count++;
    *schedule = (kg_hadamard_schedule){.count = count};
    for (unsigned i = 0, inner = 1; i < count; inner *= orders[i++])
        schedule->passes[i] = (kg_hadamard_pass){
            .order = orders[i],
            .columns = strip_for(spec, orders[i], room),
            .inner = inner,
            .along_columns = true,
            .factor_order = i + 1 == count && has_factor(spec) ? spec->factor_order : 0,
        };
}

/* A product is most of its pass's work, so the group is cut to share that evenly. */
static unsigned group_size(const kg_profile *profile, const kg_hadamard_pass *pass)
{
    const kg_step *step = kg_factor_step(pass);
    const unsigned tasks = kg_pieces(kg_tile_size(pass), kg_task_size(profile, pass->input));
    const unsigned bands = kg_pieces(pass->factor_order, step->radix);
    const unsigned sub_group = kg_most(profile->lanes, 32);
    unsigned largest = LARGEST_GROUP;
    /* One tall band takes so many registers that a large group would be alone. */
    if (step->kind == KG_STEP_MATRIX_UNITS && bands == 1 && step->radix > 64)
        largest /= pass->input == KG_F32 ? 4 : 2;
    const unsigned size = kg_group_size(
        profile, kg_least(kg_most(kg_power_within(2 * tasks - 1), sub_group), largest));
    if (step->kind < KG_STEP_TABLE || size <= sub_group)
        return size;
    const unsigned at_once = step->kind == KG_STEP_TABLE
                                 ? step->width * sub_group
                                 : kg_unit_columns(kg_hadamard_instruction(profile, pass->input)) *
                                       sub_group / profile->lanes;
    const unsigned turns = kg_pieces(pass->blocks * bands * step->stride, at_once);
    return sub_group * kg_even_share(turns, size / sub_group);
}

static void fit_to_gpu(const kg_profile *profile, unsigned room, kg_hadamard_pass *pass)
{
    const unsigned tile = kg_tile_size(pass);
    pass->group_size = group_size(profile, pass);
    pass->padded = kg_padded_tile(tile, pass->input) <= room;
    /* On long 16-bit rows, groups compute for too long to hide one another's reads. */
    if (pass->whole_rows && kg_bytes(pass->input) == 2 &&
        pass->order * sizeof(float) >= SMALL_TILE_BYTES)
        pass->ahead = PREFETCH_BYTES / (2 * tile);
    kg_step *first = &pass->steps[0];
    const unsigned size = first->width * first->radix;
    if (first->kind != KG_STEP_MATRIX_UNITS)
        first->depth =
            kg_least(kg_least(kg_most(kg_task_size(profile, pass->input) / size, 1), DEEPEST_READ),
                     kg_pieces(tile / size, pass->group_size));
}

void kg_schedule_hadamard(const kg_profile *profile, const kg_hadamard_spec *spec,
                          kg_hadamard_schedule *schedule)
{
    const unsigned room = local_room(profile, spec->type);
    const unsigned small_tile = kg_least(SMALL_TILE_BYTES / kg_sum_bytes(spec->type), room);
    (spec->columns ? split_columns : split_well)(spec, room, schedule);
    /* Columns of everyday lengths take two passes, and a carry would add half to their traffic. */
    schedule->carries = schedule->count > 1 && kg_bytes(spec->type) == 2 &&
                        spec->length <= KG_LONGEST_CARRY && !spec->columns;
    schedule->passes[spec->signs == KG_SIGNS_LAST ? schedule->count - 1 : 0].signs = spec->signs;
    const kg_type between = schedule->carries ? KG_F32 : spec->type;
    for (unsigned i = 0; i < schedule->count; i++) {
        kg_hadamard_pass *pass = &schedule->passes[i];
        pass->input = i == 0 ? spec->type : between;
        pass->output = i + 1 == schedule->count ? spec->type : between;
        pass->blocks = kg_most(small_tile / kg_block_size(pass), 1);
        /* On a CPU, one item's loops and vectors beat a group's barriers. */
        pass->group_size = 1;
        kg_choose_steps(profile, spec, pass);
        if (!profile->is_cpu)
            fit_to_gpu(profile, room, pass);
    }
}
