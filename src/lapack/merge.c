#include "src/lapack/merge.h"

#include <math.h>
#include <stdint.h>

static const size_t DEFLATED = SIZE_MAX;

typedef struct deflation {
    ek_merge *merge;
    bool bordered; /* the first term is the zero of the joining row */
    double unit, tolerance;
    size_t deflated_count;
    size_t cluster_start; /* the rank at which the last secular term began */
} deflation;

/* Keeps the list sorted, which it nearly is. */
static void set_aside(deflation *state, const ek_deflated *entry, bool goes_first)
{
    ek_deflated *list = state->merge->deflated;
    size_t at = state->deflated_count++;
    for (; at > 0 && (goes_first || list[at - 1].term.value > entry->term.value); at--)
        list[at] = list[at - 1];
    list[at] = *entry;
}

/* If a term is too close to the last secular one, rotates the two so that one has all their z. */
static bool absorb(deflation *state, const ek_term *term, size_t rank, bool goes_first)
{
    ek_merge *merge = state->merge;
    ek_term *kept = &merge->secular[merge->count - 1];
    const double gap = term->value - kept->value;
    const double squares = kept->z * kept->z + term->z * term->z;
    /* A value beside the joining row's zero becomes 0 too, and its left vector stays as it is. */
    const bool at_zero = state->bordered && merge->count == 1;
    if (gap * (at_zero ? squares : kept->z * fabs(term->z)) > state->tolerance * squares)
        return false;
    const double length = sqrt(squares);
    const double c = term->z / length;
    const double s = kept->z / length;
    const double moved = at_zero ? 0 : gap * s * s;
    const ek_deflated entry = {
        .term = {(kept->value + moved) * state->unit, 0, c * kept->first - s * term->first,
                 c * kept->last - s * term->last},
        .column = {.from = (double)state->cluster_start,
                   .to = (double)rank,
                   .scale = {c / kept->z, at_zero ? 0 : c / kept->z},
                   .own = {-s, at_zero ? 1 : -s}},
    };
    set_aside(state, &entry, goes_first);
    *kept = (ek_term){at_zero ? 0 : term->value - moved, length, s * kept->first + c * term->first,
                      s * kept->last + c * term->last};
    return true;
}

/* Chooses the unit and the tolerance, and returns the length of z. */
static double measure(deflation *state)
{
    ek_merge *merge = state->merge;
    const double length = hypot(merge->joint[0], merge->joint[1]);
    double norm = merge->singular ? length : length * length;
    const size_t ends[] = {0, merge->half - 1, merge->half % merge->size, merge->size - 1};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++)
        norm = fmax(norm, fabs(merge->terms[ends[i]].value));
    const bool vanishes = norm < 1e-150;
    state->unit = vanishes ? 1 : ldexp(2, ilogb(norm));
    state->tolerance = 2 * merge->epsilon * (vanishes ? 1 : norm / state->unit);
    merge->unit = vanishes ? 0 : state->unit;
    return length;
}

void ek_merge_deflate(ek_merge *merge)
{
    const size_t half = merge->half;
    deflation state = {merge, merge->singular && half < merge->size};
    const double length = measure(&state);
    const double z_scale = 1 / (merge->singular ? state.unit : sqrt(state.unit));
    /* What dropping a z changes the matrix by, for each unit of it. */
    const double reach = merge->singular ? 1 : length * z_scale;
    const ek_term *terms = merge->terms;
    merge->count = 0;
    for (size_t rank = 0, next[] = {0, half}; rank < merge->size; rank++) {
        const bool second = next[0] == half ||
                            (next[1] < merge->size && terms[next[1]].value < terms[next[0]].value);
        const size_t i = next[second]++;
        ek_term term = {terms[i].value,
                        z_scale * merge->joint[second] * (second ? terms[i].first : terms[i].last),
                        second ? 0 : terms[i].first, second ? terms[i].last : 0};
        /* The second half's own zero is that of the next joining row. */
        const bool goes_first = state.bordered && i == half && term.value == 0;
        merge->mixes[i].row.rank = (double)rank;
        merge->mixes[i].row.z = 0;
        merge->secular_of[i] = DEFLATED;
        if (state.bordered && rank == 0) {
            term.z = copysign(fmax(fabs(term.z), state.tolerance), term.z);
        } else if (fabs(term.z) * reach <= state.tolerance) {
            const ek_deflated entry = {term,
                                       {.from = (double)rank, .to = (double)rank, .own = {1, 1}}};
            set_aside(&state, &entry, goes_first);
            continue;
        }
        merge->mixes[i].row.z = term.z;
        term.value /= state.unit;
        if (merge->count == 0 || !absorb(&state, &term, rank, goes_first)) {
            const double sign = copysign(1, term.z);
            merge->secular[merge->count++] =
                (ek_term){term.value, sign * term.z, sign * term.first, sign * term.last};
            state.cluster_start = rank;
        }
        merge->secular_of[i] = merge->count - 1;
    }
    merge->squares = 0;
    for (size_t i = 0; i < merge->count; i++)
        merge->squares += merge->secular[i].z * merge->secular[i].z;
}

static ek_deflated describe_root(const ek_merge *merge, const ek_root *root)
{
    ek_deflated entry = {{root->origin + root->shift, 0, root->first, root->last},
                         {root->origin, root->shift, .scale = {root->scale}}};
    if (merge->singular) {
        /* u = M v / sigma, and the secular equation gives its entry in the joining row. */
        entry.term.value = sqrt(root->origin * root->origin + root->shift);
        entry.column.scale[1] = root->scale / entry.term.value;
        entry.column.own[1] = -entry.column.scale[1];
    }
    entry.term.value *= merge->unit;
    return entry;
}

bool ek_merge_finish(const ek_merge *merge, const ek_root *roots)
{
    for (size_t i = 0; i < merge->size; i++) {
        const size_t k = merge->secular_of[i];
        ek_mix *mix = &merge->mixes[i];
        mix->row.pole = k == DEFLATED ? 0 : merge->secular[k].value;
        mix->row.weight = k == DEFLATED ? 0 : roots[k].z * mix->row.z / merge->secular[k].z;
    }
    bool converged = true;
    const ek_deflated *aside = merge->deflated;
    const ek_deflated *const end = aside + (merge->size - merge->count);
    size_t placed = 0;
    for (size_t k = 0; k <= merge->count; k++) {
        const bool is_root = k < merge->count;
        const ek_deflated root = is_root ? describe_root(merge, &roots[k]) : (ek_deflated){0};
        for (; aside < end && (!is_root || aside->term.value <= root.term.value); aside++) {
            merge->terms[placed] = aside->term;
            merge->mixes[placed++].column = aside->column;
        }
        if (is_root) {
            merge->terms[placed] = root.term;
            merge->mixes[placed++].column = root.column;
            converged &= roots[k].missed == 0;
        }
    }
    return converged;
}
