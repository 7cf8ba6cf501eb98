#include "src/ops/decomposition/cases.h"

static double entry(const ek_strided_vectors *set, size_t vector, size_t at)
{
    return set->numbers[vector * set->apart + at * set->along];
}

static double loss_of_orthogonality(const ek_strided_vectors *set)
{
    double loss = 0;
    for (size_t i = 0; i < set->count; i++)
        for (size_t j = 0; j <= i; j++) {
            double product = i == j ? -1 : 0;
            for (size_t at = 0; at < set->length; at++)
                product += entry(set, i, at) * entry(set, j, at);
            loss += (i == j ? 1 : 2) * product * product;
        }
    return sqrt(loss / (double)set->count);
}

void ek_judge_factors(ek_trial *trial, size_t item, const ek_strided_vectors *left,
                      const ek_strided_vectors *right, double direction)
{
    const double *a = trial->arrays[EK_TRIED_INPUT].numbers + item * left->length * right->length;
    const double *values = trial->arrays[EK_TRIED_VALUES].numbers + item * left->count;
    double error = 0, norm = 0;
    for (size_t i = 0; i < left->length; i++)
        for (size_t j = 0; j < right->length; j++, a++) {
            double rest = *a;
            for (size_t k = 0; k < left->count; k++)
                rest -= values[k] * entry(left, k, i) * entry(right, k, j);
            error += rest * rest;
            norm += *a * *a;
        }
    ek_trial_note(trial, sqrt(error / norm));
    ek_trial_note(trial, loss_of_orthogonality(left));
    if (right != left)
        ek_trial_note(trial, loss_of_orthogonality(right));
    for (size_t k = 1; k < left->count; k++)
        ek_trial_note(trial, direction * (values[k - 1] - values[k]) / sqrt(norm));
    trial->limit = 10 * (double)left->length * kg_epsilon((kg_type)trial->dtype);
}
