#include "src/ops/psd/items.h"

#include "src/runtime/arguments.h"
#include "src/runtime/host_array.h"

#include <stdlib.h>

/* Sets of vectors are indexed with 32 bits. No device holds four matrices of this order. */
static const size_t MAX_ORDER = (size_t)1 << 18;

/* Each small class is a program, and each class a launch or a series of them. The filter works in
 * blocks of 128 anyway. */
static const size_t CLASS_ORDERS[] = {
    4, 8, 12, 16, 24, 32, 48, EK_SMALL_ORDER, 128, 256, 384, EK_MIDDLE_ORDER};

const char *ek_member_noun(const ek_members *members)
{
    return members->cones ? "cone" : "matrix";
}

bool ek_jacobi_projects(const kg_profile *profile, size_t order, bool f64)
{
    const kg_jacobi_spec team =
        kg_projection_team(&(kg_members_spec){.f64 = f64, .order = (unsigned)order});
    return order <= EK_SMALL_ORDER && kg_team_geometry_for(profile, &team).teams > 0;
}

const ek_class *ek_class_of(const ek_members *members, size_t slot)
{
    const ek_class *class = members->classes;
    if (slot >= members->together)
        return NULL;
    while (slot >= class->first + class->count)
        class ++;
    return class;
}

ek_route ek_route_without_jacobi(const ekiln_psd_options *options, size_t order, bool several)
{
    const bool has_batches =
        options->engine == EKILN_ENGINE_AUTO || options->engine == EKILN_ENGINE_TILED;
    return order > 0 && several && options->precision != EKILN_PRECISION_EXACT &&
                   options->precision != EKILN_PRECISION_HALF && has_batches &&
                   order <= EK_MIDDLE_ORDER
               ? EK_BY_FILTER
               : EK_ONE_BY_ONE;
}

static ek_route route_for(const kg_profile *profile, const ekiln_psd_options *options, size_t order,
                          bool several)
{
    if (order > 0 &&
        (options->precision == EKILN_PRECISION_EXACT ||
         options->precision == EKILN_PRECISION_AUTO) &&
        ek_jacobi_projects(profile, order, options->dtype == EKILN_F64 && profile->has_f64))
        return EK_BY_JACOBI;
    return ek_route_without_jacobi(options, order, several);
}

/* What a cone of this order is padded to. */
static size_t class_order(size_t order)
{
    for (size_t i = 0; i < sizeof CLASS_ORDERS / sizeof *CLASS_ORDERS && order > 0; i++)
        if (order <= CLASS_ORDERS[i])
            return CLASS_ORDERS[i];
    return order;
}

/* Small ones first, but empty ones last. Alike cones in a group finish at about the same time. */
static int by_order(const void *a, const void *b)
{
    const kg_member *x = a;
    const kg_member *y = b;
    const uint64_t keys[] = {(uint64_t)(x->order - 1) << 32 | x->slot,
                             (uint64_t)(y->order - 1) << 32 | y->slot};
    return (keys[0] > keys[1]) - (keys[0] < keys[1]);
}

static ekiln_status list_cones(ek_members *members, const ekiln_cones *cones)
{
    EK_TRY(ek_check_range("packing", cones->packing, EKILN_PACKED_LOWER, EKILN_PACKED_UPPER));
    EK_TRY(ek_check_range("count", cones->count, 0, INT32_MAX));
    if (cones->count)
        EK_TRY(ek_check_present(cones->orders, "orders"));
    /* The columns of a lower triangle are lines that run from the diagonal on. */
    *members = (ek_members){.count = cones->count,
                            .upper = cones->packing == EKILN_PACKED_LOWER,
                            .cones = calloc(cones->count + 1, sizeof *members->cones),
                            .indices = calloc(cones->count + 1, sizeof *members->indices)};
    if (!members->cones || !members->indices)
        return EK_FAIL_HOST_MEMORY();
    for (size_t i = 0; i < cones->count; i++) {
        const size_t order = cones->orders[i];
        if (order > MAX_ORDER)
            return EK_FAIL(EKILN_INVALID_ARGUMENT, "cone %zu has order %zu, and the limit is %zu",
                           i, order, MAX_ORDER);
        members->cones[i] = (kg_member){members->length, (uint32_t)order, (uint32_t)i};
        members->length = ek_saturated(1, order * (order + 1) / 2, members->length);
        members->order = order > members->order ? order : members->order;
    }
    if (members->length != cones->length)
        return EK_FAIL(EKILN_INVALID_ARGUMENT,
                       "the %zu cones take %zu entries, n (n + 1) / 2 for each order n, and the "
                       "vector has %zu",
                       cones->count, members->length, cones->length);
    qsort(members->cones, members->count, sizeof *members->cones, by_order);
    for (size_t slot = 0; slot < members->count; slot++) {
        members->indices[slot] = members->cones[slot].slot;
        members->cones[slot].slot = (uint32_t)slot;
    }
    return EKILN_OK;
}

static void add_class(ek_members *members, ek_route route, size_t order, size_t count)
{
    if (route == EK_ONE_BY_ONE || count == 0)
        return;
    members->classes[members->class_count++] = (ek_class){route, order, members->together, count};
    members->together += count;
}

ekiln_status ek_members_sort(ek_members *members, const kg_profile *profile,
                             const ekiln_psd_options *options, const ekiln_cones *cones)
{
    if (!cones) {
        EK_TRY(ek_check_range("order", options->order, 0, MAX_ORDER));
        EK_TRY(ek_check_range("batch", options->batch, 0, INT32_MAX));
        *members = (ek_members){options->batch, options->order,
                                ek_part_of(options->triangle, options->layout) == EK_FROM_DIAGONAL};
        add_class(members, route_for(profile, options, options->order, options->batch > 1),
                  options->order, options->batch);
        return EKILN_OK;
    }
    EK_TRY(list_cones(members, cones));
    for (size_t end = 0; end == members->together && end < members->count;) {
        const size_t order = class_order(members->cones[end].order);
        while (end < members->count && class_order(members->cones[end].order) == order)
            end++;
        const size_t count = end - members->together;
        const ek_route route = route_for(profile, options, order, true);
        add_class(members, route, route == EK_BY_JACOBI ? order : members->cones[end - 1].order,
                  count);
    }
    return EKILN_OK;
}

void ek_members_free(ek_members *members)
{
    free(members->cones);
    free(members->indices);
}
