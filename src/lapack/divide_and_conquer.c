#include "src/lapack/divide_and_conquer.h"

#include "src/lapack/copy.h"
#include "src/lapack/leaves.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* The host's time for a leaf grows with its square, so a large matrix has small ones. */
    LARGEST_MERGED_LEAF = 16,
    MOST_LISTED = 1 << 14,

    TERM_REALS = sizeof(ek_term) / sizeof(double),
    ROOT_REALS = sizeof(ek_root) / sizeof(double),
    MIX_REALS = sizeof(ek_mix) / sizeof(double)
};

/* Levels take turns, so that the last one to write here, and so the widest, has the larger space.
 */
static ek_space space_below(const ek_tree *tree, size_t level)
{
    return (tree->levels - level) % 2 ? EK_MEDIUM : EK_SMALL;
}

void ek_tree_needs(ek_needs *needs, ek_tree *tree)
{
    const size_t n = tree->order;
    tree->leaf = n;
    for (tree->levels = 0; n > KG_LARGEST_LEAF && tree->leaf > LARGEST_MERGED_LEAF;)
        tree->leaf = kg_pieces(n, (size_t)1 << ++tree->levels);
    tree->leaves = kg_pieces(n, tree->leaf);
    tree->list_room = tree->leaves + kg_least(n * tree->leaf, MOST_LISTED);
    const size_t sides = (size_t)tree->wants[EK_LEFT] + tree->wants[EK_RIGHT];
    if (tree->levels) {
        ek_need(needs, EK_TABLES, n + tree->leaves, TERM_REALS);
        ek_need(needs, EK_LARGE, n, ROOT_REALS);
    }
    if (sides == 0)
        return;
    ek_need(needs, EK_LEAVES, ek_leading(n), sides * tree->leaf);
    ek_need(needs, EK_TABLES, tree->list_room, 4);
    ek_need(needs, EK_TABLES, tree->levels * n, MIX_REALS);
    ek_need(needs, EK_LARGE, ek_leading(n), tree->levels ? n : 0);
    for (size_t level = 1; level < tree->levels; level++)
        ek_need(needs, space_below(tree, level), ek_leading(n), tree->leaf << level);
}

ekiln_status ek_tree_allocate(ek_tree *tree)
{
    const size_t n = tree->order;
    if (tree->diagonal)
        return EKILN_OK;
    tree->diagonal = calloc(n, sizeof *tree->diagonal);
    tree->off = calloc(n, sizeof *tree->off);
    tree->terms = calloc(n, sizeof *tree->terms);
    tree->lists = calloc(EK_SIDES * tree->list_room, 4 * sizeof *tree->lists);
    tree->merges = calloc(tree->leaves, sizeof *tree->merges);
    tree->mixes = calloc(tree->levels * n + 1, sizeof *tree->mixes);
    tree->secular = calloc(n + tree->leaves, sizeof *tree->secular);
    tree->roots = calloc(n, sizeof *tree->roots);
    tree->deflated = calloc(n, sizeof *tree->deflated);
    tree->secular_of = calloc(n, sizeof *tree->secular_of);
    if (tree->diagonal && tree->off && tree->terms && tree->lists && tree->merges && tree->mixes &&
        tree->secular && tree->roots && tree->deflated && tree->secular_of)
        return EKILN_OK;
    ek_tree_free(tree);
    return EK_FAIL_HOST_MEMORY();
}

void ek_tree_free(ek_tree *tree)
{
    void *owned[] = {tree->diagonal, tree->off,   tree->terms,    tree->lists,      tree->merges,
                     tree->mixes,    tree->roots, tree->deflated, tree->secular_of, tree->secular};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    *tree = (ek_tree){tree->order,  tree->symmetric, {tree->wants[0], tree->wants[1]}, tree->leaf,
                      tree->leaves, tree->levels,    .list_room = tree->list_room};
}

static ek_merge merge_at(const ek_lapack *work, const ek_tree *tree, size_t level, size_t start)
{
    const size_t half = tree->leaf << level;
    ek_merge merge = {.size = kg_least(2 * half, tree->order - start),
                      .half = kg_least(half, tree->order - start),
                      .singular = !tree->symmetric,
                      .epsilon = kg_epsilon(work->needs.type),
                      .terms = tree->terms + start,
                      .mixes = tree->mixes + level * tree->order + start,
                      .secular = tree->secular + start,
                      .deflated = tree->deflated + start,
                      .secular_of = tree->secular_of + start};
    if (merge.half < merge.size) {
        const double off = tree->off[start + half - 1];
        merge.joint[0] = merge.singular ? tree->diagonal[start + half - 1] : sqrt(fabs(off));
        merge.joint[1] = merge.singular ? off : copysign(merge.joint[0], off);
    }
    return merge;
}

static ekiln_status merge_level(ek_lapack *work, ek_tree *tree, size_t level)
{
    const size_t n = tree->order;
    const size_t width = 2 * tree->leaf << level;
    const size_t count = kg_pieces(n, width);
    for (size_t i = 0; i < count; i++) {
        ek_merge *merge = &tree->merges[i];
        *merge = merge_at(work, tree, level, i * width);
        ek_merge_deflate(merge);
        tree->secular[n + i] =
            (ek_term){(double)merge->count, merge->squares * (1 + 4 * merge->epsilon)};
    }
    ek_write_reals(work->blas.stream, work->spaces[EK_TABLES]->memory, work->needs.type,
                   (n + count) * TERM_REALS, (const double *)tree->secular);
    kg_generator *const steps[] = {kg_secular_roots, kg_secular_weights, kg_secular_norms};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        EK_DENSE_LAUNCH(work, steps[i], n, ek_uint(n), ek_uint(width), ek_uint(!tree->symmetric),
                        ek_space_arg(work, EK_TABLES), ek_space_arg(work, EK_LARGE));
    EK_TRY(ek_read_reals(work->blas.stream, work->spaces[EK_LARGE]->memory, work->needs.type,
                         n * ROOT_REALS, (double *)tree->roots));
    for (size_t i = 0; i < count && !work->blas.stream->is_dry; i++)
        tree->converged &= ek_merge_finish(&tree->merges[i], tree->roots + i * width);
    return EKILN_OK;
}

static void reverse_last_merge(const ek_tree *tree, size_t n)
{
    ek_mix *mixes = tree->mixes + (tree->levels - 1) * n;
    for (size_t i = 0, j = n - 1; i < j; i++, j--) {
        const ek_deflated front = {tree->terms[i], mixes[i].column};
        tree->terms[i] = tree->terms[j];
        mixes[i].column = mixes[j].column;
        tree->terms[j] = front.term;
        mixes[j].column = front.column;
    }
}

ekiln_status ek_tree_find_values(ek_lapack *work, ek_tree *tree)
{
    tree->converged = true;
    ek_solve_leaves(work, tree);
    if (tree->levels == 0)
        return work->blas.stream->status;
    for (size_t level = 0; level < tree->levels; level++)
        EK_TRY(merge_level(work, tree, level));
    if (!tree->symmetric)
        reverse_last_merge(tree, tree->order);
    if (tree->wants[EK_LEFT] || tree->wants[EK_RIGHT])
        ek_write_reals(work->blas.stream, work->spaces[EK_TABLES]->memory, work->needs.type,
                       tree->levels * tree->order * MIX_REALS, (const double *)tree->mixes);
    return work->blas.stream->status;
}

/* The blocks of a level lie one under another, so its halves are one batch of products. */
static void merge_vectors(ek_lapack *work, const ek_tree *tree, ek_side side, size_t level,
                          ek_matrix from, ek_matrix to)
{
    const size_t n = tree->order;
    const size_t half = tree->leaf << level;
    const size_t width = kg_least(2 * half, n);
    const ek_matrix mix = ek_matrix_in(work, EK_LARGE, n, width);
    EK_DENSE_LAUNCH(work, kg_secular_vectors,
                    kg_pieces(n, kg_dense_group(work->needs.profile)) * kg_pieces(width, KG_BUNDLE),
                    ek_uint(n), ek_uint(width), ek_uint(!tree->symmetric), ek_uint(side == EK_LEFT),
                    ek_space_arg(work, EK_TABLES), ek_ulong(level * n), ek_mem(mix.memory),
                    ek_ulong(mix.across));
    for (size_t top = 0, size = half; top < n; top += (n - top) / size * size, size = n - top) {
        const size_t count = (n - top) / size;
        ek_lapack_gemm(
            work,
            &(ek_product){1, ek_batched(ek_block(from, top, 0, size, size), count, size),
                          ek_batched(ek_block(mix, top, 0, size, width), count, size), 0,
                          ek_batched(ek_block(to, top, 0, size, width), count, size * to.down)});
    }
}

void ek_tree_write_vectors(ek_lapack *work, const ek_tree *tree, ek_side side, ek_matrix to)
{
    const size_t n = tree->order;
    ek_matrix from = ek_leaf_vectors(work, tree, side);
    if (tree->levels == 0)
        ek_copy_band(work, &(ek_copy){from, ek_block(to, 0, 0, n, n)});
    for (size_t level = 0; level < tree->levels; level++) {
        const ek_matrix merged =
            level + 1 == tree->levels ? to : ek_matrix_in(work, space_below(tree, level + 1), n, n);
        merge_vectors(work, tree, side, level, from, merged);
        from = merged;
    }
}
