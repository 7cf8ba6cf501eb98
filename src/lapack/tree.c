#include "src/lapack/tree.h"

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

static ek_tree shape_tree(const ek_layout *layout)
{
    const size_t n = layout->order;
    ek_tree tree = {.leaf = n};
    while (n > KG_LARGEST_LEAF && tree.leaf > LARGEST_MERGED_LEAF)
        tree.leaf = kg_pieces(n, (size_t)1 << ++tree.levels);
    tree.leaves = kg_pieces(n, tree.leaf);
    tree.list_room = tree.leaves + kg_least(n * tree.leaf, MOST_LISTED);
    return tree;
}

/* Levels take turns, so that the last one to write here, and so the widest, has the larger space.
 */
static ek_space space_below(const ek_tree *tree, size_t level)
{
    return (tree->levels - level) % 2 ? EK_MEDIUM : EK_SMALL;
}

void ek_tree_needs(ek_layout *layout)
{
    const ek_tree tree = shape_tree(layout);
    const size_t n = layout->order;
    const size_t sides = (layout->vectors[EK_LEFT] > 0) + (size_t)(layout->vectors[EK_RIGHT] > 0);
    if (tree.levels) {
        ek_need(layout, EK_TABLES, n + tree.leaves, TERM_REALS);
        ek_need(layout, EK_LARGE, n, ROOT_REALS);
    }
    if (sides == 0)
        return;
    ek_need(layout, EK_LEAVES, ek_leading(n), sides * tree.leaf);
    ek_need(layout, EK_TABLES, tree.list_room, 4);
    ek_need(layout, EK_TABLES, tree.levels * n, MIX_REALS);
    ek_need(layout, EK_LARGE, ek_leading(n), tree.levels ? n : 0);
    for (size_t level = 1; level < tree.levels; level++)
        ek_need(layout, space_below(&tree, level), ek_leading(n), tree.leaf << level);
}

ek_tree *ek_tree_create(const ek_layout *layout)
{
    ek_tree *tree = malloc(sizeof *tree);
    if (!tree)
        return NULL;
    const size_t n = layout->order;
    *tree = shape_tree(layout);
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
        return tree;
    ek_tree_destroy(tree);
    return NULL;
}

void ek_tree_destroy(ek_tree *tree)
{
    if (!tree)
        return;
    void *owned[] = {tree->diagonal, tree->off,   tree->terms,    tree->lists,      tree->merges,
                     tree->mixes,    tree->roots, tree->deflated, tree->secular_of, tree->secular};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    free(tree);
}

static ek_merge merge_at(const ek_dense *solver, size_t level, size_t start)
{
    const ek_layout *layout = &solver->layout;
    const ek_tree *tree = solver->tree;
    const size_t half = tree->leaf << level;
    ek_merge merge = {.size = kg_least(2 * half, layout->order - start),
                      .half = kg_least(half, layout->order - start),
                      .singular = !layout->symmetric,
                      .epsilon = ek_epsilon(layout),
                      .terms = tree->terms + start,
                      .mixes = tree->mixes + level * layout->order + start,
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

static ekiln_status merge_level(ek_dense *solver, size_t level)
{
    const ek_layout *layout = &solver->layout;
    ek_tree *tree = solver->tree;
    const size_t n = layout->order;
    const size_t width = 2 * tree->leaf << level;
    const size_t count = kg_pieces(n, width);
    for (size_t i = 0; i < count; i++) {
        ek_merge *merge = &tree->merges[i];
        *merge = merge_at(solver, level, i * width);
        ek_merge_deflate(merge);
        tree->secular[n + i] =
            (ek_term){(double)merge->count, merge->squares * (1 + 4 * merge->epsilon)};
    }
    ek_write_reals(solver->stream, solver->spaces[EK_TABLES].memory, layout->spec.f64,
                   (n + count) * TERM_REALS, (const double *)tree->secular);
    kg_generator *const steps[] = {kg_secular_roots, kg_secular_weights, kg_secular_norms};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        EK_LAUNCH(solver->stream, steps[i], &layout->spec, n, ek_uint(n), ek_uint(width),
                  ek_uint(!layout->symmetric), ek_space_arg(solver, EK_TABLES),
                  ek_space_arg(solver, EK_LARGE));
    EK_TRY(ek_read_reals(solver->stream, solver->spaces[EK_LARGE].memory, layout->spec.f64,
                         n * ROOT_REALS, (double *)tree->roots));
    for (size_t i = 0; i < count && !solver->stream->rehearsing; i++)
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

ekiln_status ek_tree_find_values(ek_dense *solver)
{
    const ek_layout *layout = &solver->layout;
    ek_tree *tree = solver->tree;
    tree->converged = true;
    ek_solve_leaves(solver);
    if (tree->levels == 0)
        return solver->stream->status;
    for (size_t level = 0; level < tree->levels; level++)
        EK_TRY(merge_level(solver, level));
    if (!layout->symmetric)
        reverse_last_merge(tree, layout->order);
    if (layout->vectors[EK_LEFT] || layout->vectors[EK_RIGHT])
        ek_write_reals(solver->stream, solver->spaces[EK_TABLES].memory, layout->spec.f64,
                       tree->levels * layout->order * MIX_REALS, (const double *)tree->mixes);
    return solver->stream->status;
}

/* The blocks of a level lie one under another, so its halves are one batch of products. */
static void merge_vectors(ek_dense *solver, ek_side side, size_t level, ek_matrix from,
                          ek_matrix to)
{
    const ek_layout *layout = &solver->layout;
    const size_t n = layout->order;
    const size_t half = solver->tree->leaf << level;
    const size_t width = kg_least(2 * half, n);
    ek_matrix mix = ek_columns_in(solver, EK_LARGE, ek_leading(n));
    EK_LAUNCH(solver->stream, kg_secular_vectors, &layout->spec,
              kg_pieces(n, kg_dense_group(layout->profile)) * kg_pieces(width, KG_BUNDLE),
              ek_uint(n), ek_uint(width), ek_uint(!layout->symmetric), ek_uint(side == EK_LEFT),
              ek_space_arg(solver, EK_TABLES), ek_ulong(level * n), ek_mem(mix.memory),
              ek_ulong(mix.across));
    from.stride = mix.stride = half;
    to.stride = half * to.down;
    const size_t whole = n / half;
    ek_dense_multiply(solver,
                      (ek_gemm){false, half, width, half, whole, from, mix, to, .alpha = 1});
    if (n % half)
        ek_dense_multiply(solver,
                          (ek_gemm){false, n % half, width, n % half, 1, ek_member(from, whole),
                                    ek_member(mix, whole), ek_member(to, whole), .alpha = 1});
}

void ek_tree_write_vectors(ek_dense *solver, ek_side side, ek_matrix to)
{
    const ek_tree *tree = solver->tree;
    const size_t n = solver->layout.order;
    ek_matrix from = ek_leaf_vectors(solver, side);
    if (tree->levels == 0)
        ek_dense_copy(solver, &(ek_copy){from, to, n, n});
    for (size_t level = 0; level < tree->levels; level++) {
        const ek_matrix merged =
            level + 1 == tree->levels
                ? to
                : ek_columns_in(solver, space_below(tree, level + 1), ek_leading(n));
        merge_vectors(solver, side, level, from, merged);
        from = merged;
    }
}
