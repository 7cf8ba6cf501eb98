/* What a projection's result is held to. This text is both C and OpenCL C: an includer defines
 * SHARED_CODE to compile it or to quote it, with `wide` and INLINE. Norms and errors are those of
 * B = A - floor I, at any one scale. */
/* clang-format off */
SHARED_CODE(
    typedef struct {
        wide order, norm, floor;
        wide epsilon; /* of the result's type, or 0 if the result is a copy */
        wide rtol, atol;
        wide working_atol; /* what a run works towards in place of the default atol */
        wide input_error, underflow;
        bool both_sides;
        bool stays_definite; /* the floor is positive, and the error must stay under half of it */
    } ek_promise;

    /* Of B = positive - negative. */
    typedef struct {
        wide positive_norm, negative_norm;
        wide positive_trace;
        wide largest_diagonal; /* of the positive part, which has no larger entry */
    } ek_parts;

    /* Of a matrix with this norm and trace, once the floor is added to it. */
    INLINE wide ek_floored_norm(wide norm, wide trace, wide order, wide floor) {
        return sqrt(fmax((wide)0, norm * norm + floor * (2 * trace + order * floor)));
    }

    INLINE wide ek_result_norm(const ek_promise *p, const ek_parts *parts) {
        return ek_floored_norm(parts->positive_norm, parts->positive_trace, p->order, p->floor);
    }

    /* The error that no precision can lower. The root mean square of a rounding is under a quarter
     * of epsilon. Taking the floor from the diagonal and putting it back are two more. */
    INLINE wide ek_unavoidable_error(const ek_promise *p, const ek_parts *parts) {
        const wide shifted = p->floor != 0 ? p->norm + fabs(p->floor) * sqrt(p->order) : 0;
        return p->input_error + p->underflow +
               p->epsilon / 4 * hypot(ek_result_norm(p, parts), shifted);
    }

    INLINE wide ek_bound_with(const ek_promise *p, const ek_parts *parts, wide error, wide atol) {
        const wide own = ek_result_norm(p, parts);
        const wide norm = p->both_sides ? fmin(own, parts->negative_norm) : own;
        const wide bound = fmax(p->rtol * fmax((wide)0, norm - error), atol);
        return p->stays_definite ? fmin(bound, p->floor / 2) : bound;
    }

    /* For a result whose parts may be off by `error`. */
    INLINE wide ek_error_bound(const ek_promise *p, const ek_parts *parts, wide error) {
        return ek_bound_with(p, parts, error, p->atol);
    }

    /* It is below the bound where only the default atol keeps that up, and wider arithmetic can
     * meet rtol. */
    INLINE wide ek_error_goal(const ek_promise *p, const ek_parts *parts, wide error) {
        const wide loosest = ek_bound_with(p, parts, -error, p->working_atol);
        const bool reachable = ek_unavoidable_error(p, parts) < loosest;
        return ek_bound_with(p, parts, error, reachable ? p->working_atol : p->atol);
    }

    /* Whether the goal is met, or out of reach and nearly as close as it can be. */
    INLINE bool ek_is_settled(wide error, wide goal, wide unavoidable) {
        return error <= goal || (unavoidable > goal && error <= 1.5F * unavoidable);
    }
)
/* clang-format on */
