#include "src/ops/polar/workspace.h"

#include "src/blas/packed.h"
#include "src/blas/tiles.h"
#include "src/ops/polar/enqueued.h"
#include "src/runtime/view.h"

/* The two tall buffers, and then the products' two operands. */
enum {
    LENDERS = 4
};

/* Among the dense solver's spaces, from the largest. */
static size_t rank_of(const ek_dense *dense, ek_space space)
{
    const uint64_t own = ek_dense_space_bytes(dense, space);
    size_t rank = 0;
    for (ek_space other = 0; other < EK_SPACES; other++)
        rank += ek_dense_space_bytes(dense, other) == own
                    ? other < space
                    : ek_dense_space_bytes(dense, other) > own;
    return rank;
}

void ek_polar_lend_buffers(ekiln_polar *plan)
{
    ek_polar *polar = &plan->polar;
    ek_dense *dense = plan->solver.dense;
    ek_buffer *const lenders[LENDERS] = {&polar->buffers[0], &polar->buffers[1],
                                         &polar->blas.operands[0], &polar->blas.operands[1]};
    for (ek_space space = 0; space < EK_SPACES; space++)
        if (rank_of(dense, space) < LENDERS)
            ek_dense_borrow(dense, space, lenders[rank_of(dense, space)]);
}

/* For both operands of split products. None has larger ones than X' X and X X'. */
static uint64_t splitting_bytes(const ekiln_polar *plan)
{
    const size_t m = plan->polar.rows, k = plan->polar.columns;
    const ek_blas blas = {.splits = true};
    const ek_matrix x = ek_row_major(NULL, KG_F32, m, k, k);
    const ek_matrix outer = ek_structured(ek_block(x, 0, 0, m, m), EK_HERMITIAN);
    const ek_product gram = {1, ek_transposed(x), x, 0, ek_block(outer, 0, 0, k, k)};
    return kg_most(
        ek_packing_bytes(&blas, &gram, &EK_PACKED_MMA),
        ek_packing_bytes(&blas, &(ek_product){1, x, ek_transposed(x), 0, outer}, &EK_PACKED_MMA));
}

/* Beside packed stages: the lists of X's tiles and of the fewer of its Gram matrix, and the rows'
 * exponents, for which the first operand may no longer have room to spare. */
static uint64_t list_bytes(const ek_polar *polar)
{
    const size_t blocks = ek_blocks_of(&(ek_matrix){.rows = polar->rows, polar->columns});
    return polar->may_pack ? 2 * blocks * sizeof(cl_uint) + polar->rows * sizeof(cl_int) : 0;
}

uint64_t ek_polar_workspace(const ekiln_polar *plan)
{
    const ekiln_polar_options *options = &plan->options;
    const kg_profile *profile = plan->base.stream.profile;
    uint64_t bytes = ek_batched_bytes(&plan->base);
    if (plan->polar.columns == 0 || options->batch == 0)
        return bytes;
    if (ek_polar_is_tiny(plan))
        return bytes + ek_polar_error_bytes(plan);
    const uint64_t operand = plan->may_split ? splitting_bytes(plan) / 2 : 0;
    const uint64_t first = kg_most(operand, ek_polar_packed_bytes(&plan->polar, plan->polar.rows));
    const uint64_t lent[LENDERS] = {ek_polar_bytes(&plan->polar, 0),
                                    ek_polar_bytes(&plan->polar, 1), first, operand};
    bytes = ek_saturated(first, 1,
                         bytes + operand + list_bytes(&plan->polar) +
                             ek_norms_bytes(&plan->input_norms, profile));
    for (size_t i = 0; i < EK_POLAR_BUFFERS; i++)
        bytes = ek_saturated(ek_polar_bytes(&plan->polar, i), 1, bytes);
    if (options->steps)
        return bytes;
    bytes = ek_saturated(ek_norms_bytes(&plan->error_norms, profile) + ek_polar_value_bytes(plan),
                         1, bytes);
    const ek_dense *dense = plan->solver.dense;
    uint64_t solving = plan->solver.jacobi.stream ? ek_solver_bytes(&plan->solver) : 0;
    for (ek_space space = 0; space < EK_SPACES && ek_polar_may_take_dense(plan); space++)
        if (rank_of(dense, space) < LENDERS)
            solving -= kg_least(lent[rank_of(dense, space)], ek_dense_space_bytes(dense, space));
    return ek_saturated(solving, 1, bytes);
}
