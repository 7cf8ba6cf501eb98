#include "src/spectral/polar.h"

#include "src/blas/symmetric.h"

#include <math.h>

/* The Polar Express's: five stages serve the singular values above this part of the norm. Each
 * stage fewer gives up a factor of four. */
static const double FIXED_GAP = 1e-3;
static const int FIXED_GAP_STAGES = 5;

/* Room above each stage's interval, for rounding. */
static const double PAD = 0.01;

/* How far below a Gaussian matrix's least singular value the first round reaches. */
static const double GAP_MARGIN = 4;

/* Each later round looks this much further down than all before it, and then twice as far. */
static const double SECOND_GAP = 0x1p-10;

/* |X' X - I| below this bounds every singular value well enough to design from. */
static const double TELLING_DISTANCE = 0.999;

/* However loose the tolerance, no singular value may stay behind at 0. */
static const double LARGEST_DISTANCE = 0.5;

/* A leg's gain is limited so that the Gram matrix's rounding grows to at most this, */
static const double GRAM_NOISE = 1e-3, HALF_GRAM_NOISE = 0.08;

/* and so that it is this small a part of the tolerance, since it shows in the residual. */
static const double LEG_SHARE = 0.08;

/* For a tolerance of so few epsilons, half a stage more halves the rounding. Two more take it to a
 * third. */
static const double TIGHT_EPSILONS = 400, TIGHT_CUSHION = 0.1, REFINING_CUSHION = 0.3;

enum {
    MOST_ROUNDS = 8
};

/* What keeps a design's rounding small. */
typedef struct caution {
    double most_gain, cushion;
} caution;

/* Adds stages for the singular values in [low, high], until their ripple or their number is
 * reached. */
static ek_polar_design design_for(double low, double high, double ripple, unsigned most,
                                  caution limits)
{
    ek_polar_design d = {.radius = high, .most_gain = limits.most_gain};
    do {
        /* Near the end a stage is flat beyond its interval too, and padding would only slow it. */
        d.stages[d.depth] =
            ek_stage_fit(low, high * (1 + fmin(PAD, (high / low - 1) / 8)), limits.cushion);
        low = d.stages[d.depth].low;
        high = 1 + d.stages[d.depth].ripple;
    } while (++d.depth < most && high - 1 > ripple);
    return d;
}

static double stable_gain(kg_type type)
{
    return sqrt((kg_bytes(type) == 2 ? HALF_GRAM_NOISE : GRAM_NOISE) / kg_epsilon(type));
}

static void load(ek_polar *polar, const ek_matrix *a, const ek_norms *norms, double norm)
{
    ek_polar_lay_out(polar, a);
    ek_copy_scaled(polar->blas.stream,
                   &(ek_scaled_copy){*a, polar->x, norm, 0, KG_NORMALISED, norms});
    polar->seconds = 0;
}

ekiln_status ek_polar_steps(ek_polar *polar, const ek_matrix *a, const ek_matrix *u,
                            const ek_norms *norms, unsigned steps, const ekiln_launch *launch)
{
    const double gap = FIXED_GAP * pow(4, fmax(0, FIXED_GAP_STAGES - (int)steps));
    const ek_polar_design d =
        design_for(gap, 1, -1, steps, (caution){stable_gain(polar->type), EK_LEAST_CUSHION});
    load(polar, a, norms, ek_scale_for(polar->type, d.radius));
    return ek_polar_filter_into(polar, &d, launch, u, norms);
}

/* ---- Rounds of stages, each from a measured distance |X' X - I| ---- */

void ek_polar_load(ek_polar *polar, const ek_matrix *a, const ek_norms *norms)
{
    load(polar, a, norms, sqrt((double)polar->columns));
}

void ek_polar_shift(ek_polar *polar, const ek_matrix *u, double shift)
{
    const ek_matrix diagonal = ek_structured(polar->factor, EK_GENERAL);
    ek_copy_scaled(polar->blas.stream, &(ek_scaled_copy){diagonal, diagonal, 0, shift});
    ek_gemm(&polar->blas, &(ek_product){1, *u, diagonal, 1, polar->x});
}

bool ek_polar_has_converged(const ek_polar *polar, double loss, double tolerance)
{
    return loss <= fmin(tolerance, LARGEST_DISTANCE / sqrt((double)polar->columns));
}

/* Returns the largest distance, among the matrices that have not diverged. */
static double measure(ek_polar *polar, ek_norms *norms, ek_norm *host_norms,
                      ek_polar_errors *errors)
{
    ek_stream *stream = polar->blas.stream;
    const ek_matrix gram = ek_polar_gram_matrix(polar);
    /* In a long sum, a column of equal magnitudes would seem to have length 1 when it has not. */
    ek_polar_multiply(polar, (ek_product){1, ek_transposed(polar->x), polar->x, 0, gram});
    ek_find_norms(stream, norms, &gram, 1, NULL);
    if (ek_read_norms(stream, norms, gram.batch, host_norms) != EKILN_OK)
        return 0;
    double largest = 0;
    for (size_t i = 0; i < gram.batch; i++) {
        if (isnan(errors[i].loss))
            continue;
        const double distance = ek_norm_value(&host_norms[i]);
        errors[i].loss = isfinite(distance) ? distance / sqrt((double)polar->columns) : INFINITY;
        largest = isfinite(distance) ? fmax(largest, distance) : largest;
    }
    return largest;
}

/* Nothing cheap shows the least singular value, so the first guess is a Gaussian matrix's. 0 once
 * the search is so deep that rounding has had its chance to fill a null space. */
static double guess_gap(const ek_polar *polar, const ek_polar_goal *goal, unsigned guesses)
{
    const double gap = pow(SECOND_GAP, guesses);
    /* One design has too few stages to reach further. */
    if (guesses == 0 && goal->least > 0)
        return fmax(goal->least / GAP_MARGIN, pow(SECOND_GAP, 3));
    if (guesses == 0)
        return (1 - sqrt((double)(polar->columns - 1) / (double)polar->rows)) / GAP_MARGIN;
    return pow(SECOND_GAP, guesses * (guesses - 1) / 2.0) > kg_epsilon(polar->type) ? gap : 0;
}

static caution caution_for(const ek_polar *polar, double epsilons)
{
    return (caution){fmin(stable_gain(polar->type), sqrt(LEG_SHARE * epsilons)),
                     polar->refines              ? REFINING_CUSHION
                     : epsilons < TIGHT_EPSILONS ? TIGHT_CUSHION
                                                 : EK_LEAST_CUSHION};
}

ekiln_status ek_polar_converge(ek_polar *polar, const ek_polar_goal *goal, ek_norms *norms,
                               ek_norm *host_norms, ek_polar_errors *errors)
{
    ek_stream *stream = polar->blas.stream;
    const double size = sqrt((double)polar->columns), epsilon = kg_epsilon(polar->type);
    const double wanted = fmin(goal->tolerance * size, LARGEST_DISTANCE);
    const caution limits = caution_for(polar, goal->tolerance / epsilon);
    double from = goal->from, last = INFINITY;
    for (unsigned round = 0, guesses = 0;; round++) {
        const double distance = measure(polar, norms, host_norms, errors);
        if (stream->is_dry) {
            const ek_polar_design any =
                design_for(0.5, 1, -1, 2, (caution){INFINITY, limits.cushion});
            return ek_polar_filter(polar, &any, goal->launch, from, goal->to);
        }
        /* The input's own distance adds to the residual in full, so it must leave room. */
        const bool has_met = distance <= (round == 0 ? wanted / 2 : wanted);
        const bool has_stalled = last < 0.1 && distance > last / 2;
        const bool is_telling = distance < TELLING_DISTANCE;
        const bool may_guess = goal->seconds > 0 && (round == 0 || polar->seconds < goal->seconds);
        const double low = is_telling  ? sqrt(1 - distance)
                           : may_guess ? guess_gap(polar, goal, guesses++)
                                       : 0;
        if (has_met || has_stalled || low == 0 || round == MOST_ROUNDS)
            return stream->status;
        const double high =
            fmin(sqrt(1 + distance), round == 0 ? INFINITY : 1 + LARGEST_DISTANCE / 4);
        const ek_polar_design d =
            design_for(low, high, fmax(wanted / size / 4, epsilon), EK_MOST_POLAR_STAGES, limits);
        const double to = from + 0.7 * (goal->to - from);
        EK_TRY(ek_polar_filter(polar, &d, goal->launch, from, to));
        from = to;
        last = distance;
    }
}
