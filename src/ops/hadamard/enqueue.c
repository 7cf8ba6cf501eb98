#include "src/ops/hadamard/enqueue.h"

#include "kernelgen/hadamard/factor.h"
#include "kernelgen/hadamard/pass.h"
#include "src/runtime/kernel.h"

/* Operations in one launch: a fraction of a second on a slow GPU, whose driver allows 2 s. */
static const uint64_t LAUNCH_WORK = 1ULL << 34;
static const uint64_t BUTTERFLY_WORK = 32;

size_t ek_hadamard_rows_within(const ekiln_hadamard *plan, uint64_t bytes, size_t element_bytes)
{
    const uint64_t rows = bytes / element_bytes / plan->options.length;
    return rows == 0 ? 1 : rows < plan->options.batch ? (size_t)rows : plan->options.batch;
}

/* Rows that take several passes go a few at a time, so that later passes find them in the cache.
 * A carry leaves half of the memory limit for the rows of a host array. */
size_t ek_hadamard_slice(const ekiln_hadamard *plan)
{
    const kg_hadamard_pass *last = ek_hadamard_last_pass(plan);
    if (plan->schedule.count > 1) {
        const uint64_t table = kg_factor_table_bytes(plan->stream.profile, last);
        const uint64_t limit = plan->options.memory_limit;
        const uint64_t room = limit > table ? (limit - table) / 2 : 0;
        const uint64_t bytes = KG_LONGEST_CARRY * sizeof(float);
        return ek_hadamard_rows_within(plan, plan->schedule.carries && room < bytes ? room : bytes,
                                       kg_bytes(last->input));
    }
    const uint64_t products =
        ek_hadamard_engine(plan) == EKILN_ENGINE_TILED ? plan->options.table_order : 0;
    return ek_hadamard_rows_within(plan, LAUNCH_WORK / (BUTTERFLY_WORK + products), 1);
}

size_t ek_hadamard_carry_bytes(const ekiln_hadamard *plan)
{
    return plan->schedule.carries ? ek_hadamard_slice(plan) * plan->options.length * sizeof(float)
                                  : 0;
}

/* The first pass applies the whole scale. No value between passes is then larger than the largest
 * of the result, so none overflows unless the result does. */
void ek_hadamard_enqueue(ekiln_hadamard *plan, const ekiln_view *x, const ekiln_view *y,
                         size_t rows, double scale)
{
    const kg_hadamard_schedule *schedule = &plan->schedule;
    const ekiln_view carry = {.buffer = plan->carry.memory, .stride = plan->options.length};
    for (unsigned i = 0; i < schedule->count; i++) {
        const kg_hadamard_pass *pass = &schedule->passes[i];
        const ekiln_view *to = schedule->carries && i + 1 < schedule->count ? &carry : y;
        const size_t per_row = plan->options.length / kg_block_size(pass);
        const size_t blocks = rows * per_row;
        EK_LAUNCH(&plan->stream, kg_hadamard, pass, kg_pieces(blocks, pass->blocks),
                  ek_uint(blocks), ek_uint(per_row), ek_mem(x->buffer), ek_ulong(x->offset),
                  ek_ulong(x->stride), ek_mem(to->buffer), ek_ulong(to->offset),
                  ek_ulong(to->stride), ek_real(kg_sum_type(pass->input), i == 0 ? scale : 1),
                  ek_mem(plan->table.memory));
        x = to;
    }
}
