/* The host chases the bulge in each leaf, and lists the rotations. Whenever a list is full the
 * device applies it in one pass, while the host goes on. */
#include "src/lapack/leaves.h"

#include "src/lapack/implicit_qr.h"

#include <math.h>
#include <string.h>

enum {
    ENTRY = 4 /* numbers for a rotation, or for a leaf's range */
};

typedef struct recorder {
    ek_lapack *work;
    ek_tree *tree;
    size_t leaf; /* that is being solved */
    ek_term *terms;
    struct list {
        double *entries;
        size_t count;
        bool opened;
    } lists[EK_SIDES];
} recorder;

ek_matrix ek_leaf_vectors(const ek_lapack *work, const ek_tree *tree, ek_side side)
{
    const bool second = side == EK_LEFT && tree->wants[EK_RIGHT];
    return ek_block(ek_matrix_in(work, EK_LEAVES, tree->order, 0), 0, second ? tree->leaf : 0,
                    tree->order, tree->leaf);
}

static void empty(struct list *list, const ek_tree *tree)
{
    memset(list->entries, 0, tree->leaves * ENTRY * sizeof *list->entries);
    list->count = tree->leaves;
}

static void apply(recorder *r, ek_side side)
{
    ek_lapack *work = r->work;
    const ek_tree *tree = r->tree;
    struct list *list = &r->lists[side];
    const ek_matrix vectors = ek_leaf_vectors(work, tree, side);
    ek_write_reals(work->blas.stream, work->spaces[EK_TABLES]->memory, work->needs.type,
                   list->count * ENTRY, list->entries);
    EK_DENSE_LAUNCH(work, kg_rotate, tree->leaves, ek_uint(tree->order), ek_uint(tree->leaf),
                    ek_uint(!list->opened), ek_space_arg(work, EK_TABLES), ek_mem(vectors.memory),
                    ek_ulong(vectors.offset), ek_ulong(vectors.across));
    list->opened = true;
    empty(list, tree);
}

static void record(void *user, bool left, ek_rotation rotation)
{
    recorder *r = user;
    const double c = rotation.c;
    const double s = rotation.s;
    if (!left) {
        ek_term *i = &r->terms[rotation.i];
        ek_term *j = &r->terms[rotation.j];
        const ek_term x = *i;
        const ek_term y = *j;
        i->first = c * x.first + s * y.first;
        i->last = c * x.last + s * y.last;
        j->first = c * y.first - s * x.first;
        j->last = c * y.last - s * x.last;
    }
    const ek_side side = left ? EK_LEFT : EK_RIGHT;
    if (!r->tree->wants[side])
        return;
    struct list *list = &r->lists[side];
    if (list->count == r->tree->list_room)
        apply(r, side);
    double *range = list->entries + r->leaf * ENTRY;
    if (range[1] == 0)
        range[0] = (double)list->count;
    const double entry[ENTRY] = {c, s, (double)rotation.i, (double)rotation.j};
    memcpy(list->entries + list->count++ * ENTRY, entry, sizeof entry);
    range[1] = (double)list->count;
}

static void solve_leaf(recorder *r)
{
    ek_tree *tree = r->tree;
    const size_t start = r->leaf * tree->leaf;
    const size_t order = kg_least(tree->leaf, tree->order - start);
    const bool is_last = r->leaf + 1 == tree->leaves;
    double diagonal[KG_LARGEST_LEAF];
    memcpy(diagonal, tree->diagonal + start, order * sizeof *diagonal);
    /* Take out what the merges put back. */
    if (tree->symmetric && start > 0)
        diagonal[0] -= fabs(tree->off[start - 1]);
    if (!is_last)
        diagonal[order - 1] -=
            tree->symmetric ? fabs(tree->off[start + order - 1]) : diagonal[order - 1];

    r->terms = tree->terms + start;
    for (size_t i = 0; i < order; i++)
        r->terms[i] = (ek_term){.first = i == 0, .last = i + 1 == order};
    const ek_chase chase = {.order = order,
                            .diagonal = diagonal,
                            .off = tree->off + start,
                            .epsilon = kg_epsilon(r->work->needs.type),
                            .descending = !tree->symmetric && tree->levels == 0,
                            .rotate = record,
                            .user = r};
    tree->converged &= tree->symmetric ? ek_chase_tridiagonal(&chase) : ek_chase_bidiagonal(&chase);
    for (size_t i = 0; i < order; i++)
        r->terms[i].value = diagonal[i];
}

void ek_solve_leaves(ek_lapack *work, ek_tree *tree)
{
    recorder r = {work, tree};
    for (ek_side side = 0; side < EK_SIDES; side++) {
        r.lists[side].entries = tree->lists + side * tree->list_room * ENTRY;
        empty(&r.lists[side], tree);
    }
    for (; r.leaf < tree->leaves; r.leaf++)
        solve_leaf(&r);
    for (ek_side side = 0; side < EK_SIDES; side++)
        if (tree->wants[side])
            apply(&r, side);
}
