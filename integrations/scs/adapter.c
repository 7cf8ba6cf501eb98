/* SCS's header comes first, as it may bring Python's. edit.sh makes it include adapter.h. */
#include "cones.h"

#include <eigenkiln/psd.h>
#include <stdlib.h>
#include <string.h>

/* LAPACK's time for a cone of order n is near n^2 + CALL_COST, in units of about 0.1 us. */
static const double CALL_COST = 8;
static const double LEAST_COST = 96 * 96; /* below it, launches and transfers take longer */
static const double OPENING_COST = 4e6;   /* of the driver's start and of loading kernels */

static void use_lapack(eigenkiln_scs *self)
{
    ekiln_psd_destroy(self->plan);
    self->plan = NULL;
    self->route = EIGENKILN_SCS_LAPACK;
}

static void give_up(eigenkiln_scs *self, const char *cause)
{
    scs_printf("WARNING: Eigenkiln failed, so SCS goes on with LAPACK: %s\n", cause);
    use_lapack(self);
}

/* Looks at the sizes and the environment alone, so a small problem never starts OpenCL. */
static void choose_route(eigenkiln_scs *self, const ScsCone *cone)
{
    for (scs_int i = 0; i < cone->ssize; i++) {
        const size_t n = (size_t)cone->s[i];
        self->length += n * (n + 1) / 2;
        self->cost += n > 1 ? (double)(n * n) + CALL_COST : 0;
    }
    const char *choice = getenv("EIGENKILN_SCS");
    choice = choice && *choice ? choice : "auto";
    const bool refused = strcmp(choice, "lapack") == 0;
    self->forced = strcmp(choice, "eigenkiln") == 0;
    if (!refused && !self->forced && strcmp(choice, "auto") != 0) {
        scs_printf("WARNING: EIGENKILN_SCS is ignored, as it is not auto, eigenkiln or lapack\n");
    }
    const bool wanted = self->forced ? self->length > 0 : !refused && self->cost >= LEAST_COST;
    self->route = wanted ? EIGENKILN_SCS_WAITING : EIGENKILN_SCS_LAPACK;
}

static void create_plan(eigenkiln_scs *self, ekiln_context *context, const ScsCone *cone)
{
    size_t *orders = calloc((size_t)cone->ssize, sizeof *orders);
    if (!orders) {
        give_up(self, "out of memory");
        return;
    }
    for (scs_int i = 0; i < cone->ssize; i++)
        orders[i] = (size_t)cone->s[i];
    ekiln_cones cones = EKILN_CONES_INIT;
    cones.orders = orders;
    cones.count = (size_t)cone->ssize;
    cones.length = self->length;
    ekiln_psd_options options = EKILN_PSD_OPTIONS_INIT;
    options.dtype = sizeof(scs_float) == sizeof(double) ? EKILN_F64 : EKILN_F32;
    options.warm_start = true;
    if (ekiln_psd_create_cones(context, &options, &cones, &self->plan) == EKILN_OK)
        self->route = EIGENKILN_SCS_DEVICE;
    else
        give_up(self, ekiln_last_error());
    free(orders);
}

static void open_device(eigenkiln_scs *self, const ScsCone *cone)
{
    ekiln_context *context = NULL;
    ekiln_device_info device = EKILN_DEVICE_INFO_INIT;
    ekiln_status status = ekiln_context_create(NULL, &context);
    if (status == EKILN_OK)
        status = ekiln_context_describe(context, &device);
    const bool suits = device.is_gpu && (device.has_f64 || sizeof(scs_float) < sizeof(double));
    if (status == EKILN_OK && (suits || self->forced))
        create_plan(self, context, cone);
    else if (status == EKILN_OK || (status == EKILN_NO_DEVICE && !self->forced))
        use_lapack(self);
    else
        give_up(self, ekiln_last_error());
    if (self->plan && self->verbose) {
        scs_printf("Eigenkiln projects the PSD cones on %s\n", device.name);
    }
    ekiln_context_destroy(context); /* the plan keeps it alive */
}

/* A failed run may have written anything. SCS keeps the vector that it scaled into x, so no copy
 * is needed. */
static void restore(const ScsConeWork *work, scs_float *x, size_t offset, const scs_float *r_y)
{
    for (size_t i = offset; i < offset + work->eigenkiln.length; i++)
        x[i] = -work->s[i] * (r_y ? r_y[i] : 1);
}

static ekiln_status run(const eigenkiln_scs *self, scs_float *cones, double rtol)
{
    ekiln_psd_tolerance tolerance = EKILN_PSD_TOLERANCE_INIT;
    tolerance.rtol = rtol;
    tolerance.both_sides = true; /* SCS takes y from one side and s from the other */
    return ekiln_psd_run_host(self->plan, NULL, cones, EKILN_DENSE, cones, EKILN_DENSE, &tolerance,
                              NULL);
}

static ekiln_status project(ScsConeWork *work, scs_float *x, size_t offset, const scs_float *r_y,
                            bool may_be_loose)
{
    eigenkiln_scs *self = &work->eigenkiln;
    if (may_be_loose) {
        const ekiln_status status = run(self, x + offset, EKILN_FOLLOWING_RTOL);
        if (status != EKILN_OK || self->is_following)
            return status;
        /* With no change to go by, that run was held to 1e-2, which would spoil a warm start. */
        self->is_following = true;
        restore(work, x, offset, r_y);
    }
    return run(self, x + offset, EKILN_DEFAULT_RTOL);
}

void eigenkiln_scs_iteration(ScsWork *work, scs_int iteration)
{
    eigenkiln_scs *self = &work->cone_work->eigenkiln;
    if (iteration == 0) {
        ekiln_psd_reset(self->plan);
        self->is_following = self->told_of_miss = false;
        self->verbose = work->stgs->verbose;
    }
    /* SCS's residuals take for granted that the iterate is in the cones. So one that it may judge
     * or return gets full accuracy. */
    self->may_be_loose =
        iteration % CONVERGED_INTERVAL != 0 && iteration + 1 < work->stgs->max_iters;
}

bool eigenkiln_scs_project(ScsConeWork *work, scs_float *x, scs_int *offset, const scs_float *r_y)
{
    eigenkiln_scs *self = &work->eigenkiln;
    const bool may_be_loose = self->may_be_loose;
    self->may_be_loose = false;
    if (self->route == EIGENKILN_SCS_NEW)
        choose_route(self, work->k);
    /* A solve that LAPACK ends in less time than the device takes to open never opens it. */
    self->spent += self->cost;
    if (self->route == EIGENKILN_SCS_WAITING && (self->forced || self->spent >= OPENING_COST))
        open_device(self, work->k);
    if (self->route != EIGENKILN_SCS_DEVICE)
        return false;

    const ekiln_status status = project(work, x, (size_t)*offset, r_y, may_be_loose);
    if (status == EKILN_OK) {
        *offset += (scs_int)self->length;
        return true;
    }
    restore(work, x, (size_t)*offset, r_y);
    /* These two are about one input, so the device gets the next. */
    if (status != EKILN_MISSED && status != EKILN_NOT_FINITE) {
        give_up(self, ekiln_last_error());
    } else if (!self->told_of_miss) {
        scs_printf("WARNING: LAPACK redoes what Eigenkiln cannot project: %s\n",
                   ekiln_last_error());
        self->told_of_miss = true;
    }
    return false;
}

void eigenkiln_scs_finish(ScsConeWork *work)
{
    ekiln_psd_destroy(work->eigenkiln.plan);
}
