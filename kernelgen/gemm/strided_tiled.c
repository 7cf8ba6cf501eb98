/* The general product in tiles. */
#include "kernelgen/gemm/packed_kernels.h"
#include "kernelgen/gemm/pipeline.h"
#include "kernelgen/gemm/strided_operands.h"
#include "kernelgen/gemm/strided_staging.h"
#include "kernelgen/vendor/registers.h"

const kg_mma *kg_strided_instruction(const kg_profile *profile, kg_type type)
{
    if (kg_bytes(type) == 2)
        return kg_loses_subnormals(profile, type) ? NULL : profile->units[type];
    return profile->has_f64 && kg_tile_takes(profile->units[KG_F64]) ? profile->units[KG_F64]
                                                                     : NULL;
}

/* The slices' sums meet in local memory, where all items share the work of adding them. */
static void finish_from_slices(kg_source *source)
{
    kg_define_text(source, "SHARE", "(ROWS * COLUMNS / GROUP)");
    kg_code(source, CL(
        INLINE void finish(const operands *in, sum *sums, local run *scratch) {
            UNROLL for (uint i = 0; i < 8 * SUMS; i += RUN)
                scratch[((own_slice() * ROWS + own_row(i / 8)) * COLUMNS + own_column(i % 8)) /
                        RUN] = ((run *)sums)[i / RUN];
            barrier(CLK_LOCAL_MEM_FENCE);
            const uint item = get_local_id(0), top = item / COLUMNS, column = item % COLUMNS;
            element old[SHARE];
            UNROLL for (uint i = 0; i < SHARE; i++)
                old[i] = old_result(in, top + i * (GROUP / COLUMNS), column);
            UNROLL for (uint i = 0; i < SHARE; i++) {
                real total = 0;
                UNROLL for (uint slice = 0; slice < SLICES; slice++)
                    total += ((local real *)scratch)[slice * ROWS * COLUMNS + i * GROUP + item];
                if (is_inside(in, top + i * (GROUP / COLUMNS), column))
                    *result_at(in, top + i * (GROUP / COLUMNS), column) = blend(in, total, old[i]);
            }
        }
    ));
}

static void finish_from_registers(kg_source *source)
{
    kg_code(source, CL(
        typedef union {
            JOIN(element, RUN) whole;
            element parts[RUN];
        } result_run;

        /* Four rows are read before any is written, so that their loads overlap. The other sums
         * then move up, which keeps them in registers where the loop is not unrolled. */
        INLINE void finish_rows(const operands *in, sum *sums, bool in_runs) {
            const ulong across = COLUMNS == 8 ? in->c_across : 1;
            UNROLL_ON_GPU for (uint top = 0; top < SUMS; top += 4) {
                result_run runs[32 / RUN];
                global element *lines[4];
                int ends[4];
                UNROLL for (uint i = 0; i < 4; i++) {
                    lines[i] = in->c + own_row(top + i) * in->c_down + own_column(0) * across;
                    ends[i] = in->x.first + own_row(top + i) < in->x.count
                              ? in->y.count - in->y.first - own_column(0) : 0;
                }
                UNROLL_ON_GPU for (uint i = 0; i < 32; i += RUN) {
                    const int column = i % 8 * ACROSS;
                    UNROLL for (int e = 0; e < RUN; e++)
                        runs[i / RUN].parts[e] =
                            !in_runs && in->beta != 0 && column + e < ends[i / 8]
                            ? lines[i / 8][(column + e) * across] : 0;
                    if (in_runs && in->beta != 0)
                        runs[i / RUN].whole = ((global result_run *)(lines[i / 8] + column))->whole;
                }
                UNROLL_ON_GPU for (uint i = 0; i < 32; i += RUN) {
                    const int column = i % 8 * ACROSS;
                    UNROLL for (int e = 0; e < RUN; e++) {
                        runs[i / RUN].parts[e] =
                            blend(in, SUM_AT(sums, 0, i + e), runs[i / RUN].parts[e]);
                        if (!in_runs && column + e < ends[i / 8])
                            lines[i / 8][(column + e) * across] = runs[i / RUN].parts[e];
                    }
                    if (in_runs)
                        ((global result_run *)(lines[i / 8] + column))->whole = runs[i / RUN].whole;
                }
                UNROLL for (uint i = 4; i < SUMS; i++)
                    sums[i - 4] = sums[i];
            }
        }

        INLINE void finish(const operands *in, sum *sums, local run *scratch) {
            const bool aligned =
                in->c_across == 1 && ((size_t)in->c / sizeof(element) | in->c_down) % RUN == 0;
            if (aligned && is_inside(in, ROWS - 1, COLUMNS - 1))
                finish_rows(in, sums, true);
            else
                finish_rows(in, sums, false);
        }
    ));
}

static size_t scratch_reals(const kg_tile *tile)
{
    return tile->slices > 1 ? (size_t)tile->rows * tile->columns * tile->slices : 4;
}

size_t kg_strided_tiled_bytes(const kg_strided_spec *spec)
{
    const kg_type type = kg_strided_sums(spec);
    return kg_most(kg_tile_bytes(&spec->tile, type), scratch_reals(&spec->tile) * kg_bytes(type));
}

static kg_pipeline pipeline_for(const kg_profile *profile, const kg_strided_spec *spec)
{
    const kg_tile *tile = &spec->tile;
    const kg_type type = kg_strided_sums(spec);
    /* Slices shorten the sums already, and a GPU's item with 64, or with few registers, has no room
     * for their totals. */
    const bool restarts =
        type == KG_F32 && !spec->on_matrix_units && !spec->one_step && tile->slices == 1 &&
        (profile->is_cpu || (tile->item_rows < 8 && !kg_is_cramped(profile, type)));
    const bool prefetches = !profile->is_cpu && !spec->one_step;
    /* The smallest tiles hide their barriers better by leaving room for more groups. */
    const bool doubled = prefetches && tile->columns > 8 && kg_tile_items(tile) > 32 &&
                         2 * kg_tile_bytes(tile, type) <= profile->local_bytes;
    return (kg_pipeline){
        .buffers = doubled ? 2 : 1,
        .restart = !restarts         ? 0
                   : profile->is_cpu ? tile->depth
                                     : KG_RESTART_TERMS,
        .prefetches = prefetches,
        .staggered = spec->on_matrix_units && kg_tile_items(tile) == 256,
        .one_step = spec->one_step,
    };
}

void kg_strided_tiled(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_strided_spec *general = spec;
    const kg_tile *tile = &general->tile;
    const kg_type type = kg_strided_sums(general);
    const kg_mma *mma =
        general->on_matrix_units ? kg_strided_instruction(profile, general->type) : NULL;
    const unsigned width = general->type == KG_F64 ? kg_tile_run(profile, type, mma) : 4;
    const unsigned span = mma && tile->item_rows == 8 ? 2 : 4;
    const kg_pipeline pipeline = pipeline_for(profile, general);
    kg_begin_strided(source, general, "strided_tiled", kg_tile_items(tile));
    kg_reserve_registers(source, profile, 8 * tile->item_rows * kg_words(type) + 112);
    /* A CPU gains little from unrolled staging, and its compiler takes several times as long. */
    kg_define_text(source, "UNROLL_ON_GPU",
                   profile->is_cpu || profile->emulated ? "_Pragma(\"nounroll\")" : "UNROLL");
    kg_define(source, "WIDTH", width);
    kg_define(source, "SPAN", kg_least(span, tile->depth / width));
    kg_define(source, "SCRATCH", (unsigned)scratch_reals(tile));
    kg_define(source, "QUARTERS", KG_QUARTERS);
    kg_define(source, "C_LOWER", KG_C_LOWER);
    kg_define(source, "C_UPPER", KG_C_UPPER);
    kg_define_text(source, "PASTE(type, width)", "type##width");
    kg_define_text(source, "JOIN(type, width)", "PASTE(type, width)");
    kg_define_tile(source, profile, tile, type, mma);
    /* Intel's compiler crashes on a pointer. On an H100 that is the faster, but for widened
     * singles. */
    const bool by_index = profile->vendor == KG_INTEL || (mma && general->type == KG_F32);
    if (general->one_step)
        kg_one_step_staging(source);
    else
        kg_strided_staging(source, by_index);
    kg_accumulate(source, &pipeline);
    if (tile->slices > 1)
        finish_from_slices(source);
    else
        finish_from_registers(source);
    kg_code(source, CL(
        KERNEL void strided_tiled(STRIDED_PARAMETERS) {
            local run shared[(SCRATCH * sizeof(real) > BUFFERS * sizeof(panels)
                              ? SCRATCH * sizeof(real) : BUFFERS * sizeof(panels)) / sizeof(run)]
                __attribute__((aligned(32)));
            LANE_SPACE;
            if (rows == 0)
                return;
            const uint tile = first_tile + get_group_id(0), cut = (form & QUARTERS) != 0;
            const uint3 place = locate(tile >> 2 * cut, rows, columns, cut) +
                                cut * (uint3)(tile / 2 % 2 * ROWS, tile % 2 * COLUMNS, 0);
            if (place.x >= rows || place.y >= columns ||
                (form & C_LOWER && place.y >= place.x + ROWS) ||
                (form & C_UPPER && place.x >= place.y + COLUMNS))
                return;
            const operands in = OPERANDS;
            sum sums[SUMS];
            accumulate(sums, (local panels *)shared, &in, depth, lane_space);
            finish(&in, sums, shared);
        }
    ));
}
