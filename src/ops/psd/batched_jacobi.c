#include "src/ops/psd/batched_jacobi.h"

#include "kernelgen/core/counts.h"
#include "src/lapack/jacobi.h"
#include "src/lapack/known.h"
#include "src/runtime/self_test.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static kg_members_spec spec_of(const ekiln_psd *plan, size_t order, bool f64)
{
    kg_members_spec spec = ek_members_spec(plan, f64);
    spec.order = (unsigned)order;
    return spec;
}

static size_t teams_of(const kg_profile *profile, const kg_members_spec *spec)
{
    const kg_jacobi_spec team = kg_projection_team(spec);
    return kg_team_geometry_for(profile, &team).teams;
}

void ek_jacobi_crowd(ekiln_psd *plan, const ek_request *run, ek_crowd all, bool f64)
{
    ek_stream *stream = &plan->stream;
    const kg_members_spec spec = spec_of(plan, all.order, f64);
    const kg_jacobi_spec team = kg_projection_team(&spec);
    const size_t limit = ek_jacobi_launch_limit(stream->profile, &team);
    cl_mem eigenvalues = plan->members.count == 1
                             ? ek_reserve(stream, &plan->eigenvalues,
                                          plan->members.order * ek_real_bytes(spec.element_f64))
                             : NULL;
    all.is_last = f64 || !stream->profile->has_f64;
    for (size_t done = 0; done < all.count; done += limit) {
        const ek_crowd crowd = {all.order, all.table, all.first + done,
                                kg_least(all.count - done, limit), all.is_last};
        if (done > 0)
            ek_stream_pace(stream, (double)done / (double)all.count);
        EK_LAUNCH_ON_CROWD(plan, run, &crowd, kg_jacobi_project, &spec,
                           kg_pieces(crowd.count, teams_of(stream->profile, &spec)),
                           ek_mem(eigenvalues));
    }
}

typedef struct test {
    const ekiln_psd *plan;
    kg_members_spec spec;
} test;

/* Writes a known matrix or its projection as a member, and returns its number of entries. */
static size_t pose(const kg_members_spec *spec, size_t number, bool projected, double *to)
{
    const size_t n = spec->order;
    ek_known_matrix(&(ek_known){n, n, true, number}, projected, to);
    if (!spec->packed)
        return n * n;
    size_t count = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            to[count++] = to[i * n + j] * (i == j ? 1 : sqrt(2));
    return count;
}

/* `numbers` has room for one matrix more than the batch. */
static ekiln_status project_known(ekiln_psd *twin, const kg_members_spec *spec, size_t batch,
                                  double *numbers)
{
    ek_stream *stream = &twin->stream;
    const size_t n = spec->order;
    const size_t bytes = ek_real_bytes(spec->element_f64);
    for (size_t i = 0; i < batch; i++)
        pose(spec, i, false, numbers + i * n * n);
    ek_request run = {.tolerance = EKILN_PSD_TOLERANCE_INIT};
    run.tolerance.rtol = 1e-3;
    run.a = run.result =
        (ekiln_view){.buffer = ek_reserve(stream, &twin->staging, batch * n * n * bytes),
                     .leading = n,
                     .stride = n * n};
    ek_reserve(stream, &twin->verdicts, batch * sizeof(float));
    ek_reserve(stream, &twin->details, batch * KG_DETAILS * bytes);
    ek_write_reals(stream, run.a.buffer, spec->element_f64, batch * n * n, numbers);
    ek_jacobi_crowd(twin, &run, (ek_crowd){n, NULL, 0, batch}, spec->f64);
    double *wanted = numbers + batch * n * n;
    EK_TRY(ek_read_reals(stream, run.a.buffer, spec->element_f64, batch * n * n, numbers));

    const double limit = 60 * (double)(n + 2) * (spec->element_f64 ? DBL_EPSILON : FLT_EPSILON);
    for (size_t i = 0; i < batch; i++)
        for (size_t at = pose(spec, i, true, wanted); at-- > 0;)
            if (!(fabs(numbers[i * n * n + at] - wanted[at]) <= limit))
                return EK_FAIL(EKILN_BUILD_FAILED,
                               "the projection of a known matrix of order %zu has %g for %g", n,
                               numbers[i * n * n + at], wanted[at]);
    return EKILN_OK;
}

/* On a twin of the plan, with a stream of its own, because a run is under way. */
static ekiln_status answer_known_problems(ek_stream *payer, const void *subject)
{
    const test *t = subject;
    const size_t n = t->spec.order;
    const size_t batch = kg_most(EK_KNOWN_KINDS, teams_of(payer->profile, &t->spec) + 1);
    const double start = ek_now_ms();
    ekiln_psd *twin = calloc(1, sizeof *twin);
    double *numbers = calloc((batch + 1) * n * n, sizeof *numbers);
    ekiln_status status =
        twin && numbers ? ek_stream_create_beside(&twin->stream, payer) : EK_FAIL_HOST_MEMORY();
    if (status == EKILN_OK) {
        twin->options = t->plan->options;
        twin->members.cones = t->plan->members.cones;
        status = project_known(twin, &t->spec, batch, numbers);
        ek_stream_destroy(&twin->stream);
        ek_pay_for_test(payer, &twin->stream, start);
    }
    free(twin);
    free(numbers);
    return status;
}

static ek_verdict find_verdict(ekiln_psd *plan, size_t order, bool f64)
{
    ek_stream *stream = &plan->stream;
    if (!ek_jacobi_projects(stream->profile, order, f64))
        return EK_FAILED;
    const test t = {plan, spec_of(plan, order, f64)};
    kg_source source = {0};
    kg_jacobi_project(&source, stream->profile, &t.spec);
    const bool fails = ek_fails_self_test(stream, &source, answer_known_problems, &t);
    kg_source_free(&source);
    return fails ? EK_FAILED : stream->status == EKILN_OK ? EK_PASSED : EK_UNTESTED;
}

bool ek_jacobi_serves(ekiln_psd *plan, ek_class *class, bool f64)
{
    ek_stream *stream = &plan->stream;
    do {
        if (class->tested_on != stream->profile)
            class->jacobi[0] = class->jacobi[1] = EK_UNTESTED;
        class->tested_on = stream->profile;
        if (class->jacobi[f64] == EK_UNTESTED)
            class->jacobi[f64] = find_verdict(plan, class->order, f64);
    } while (ek_stream_refit(stream, stream->status));
    return class->jacobi[f64] != EK_FAILED;
}

bool ek_jacobi_settles(const ekiln_psd *plan, const ek_class *class)
{
    const kg_profile *profile = plan->stream.profile;
    return class && class->route == EK_BY_JACOBI && class->jacobi[profile->has_f64] != EK_FAILED &&
           ek_jacobi_projects(profile, class->order, profile->has_f64);
}
