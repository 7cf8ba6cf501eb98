#include "src/spectral/polar_legs.h"

#include "src/blas/packed.h"
#include "src/blas/symmetric.h"

/* The matrices are all strided or all packed. Either way, their scales keep halves in range. */
typedef struct legs {
    ek_polar *polar;
    ek_packed x;
    ek_packed gram;   /* its memory takes the next x */
    cl_mem transpose; /* of a packed x */
    double radius;    /* a bound on the singular values that the next stage meets */
} legs;

static bool is_packed(const legs *l)
{
    return l->x.stored.storage != KG_STRIDED;
}

static ek_matrix packed_batch(const ek_polar *polar, cl_mem memory, size_t rows, size_t columns)
{
    const kg_format format = {KG_F16, polar->type == KG_F16 ? KG_PACKED : KG_SPLIT};
    return ek_batched(ek_packed_rectangle(memory, format, rows, columns), polar->x.batch,
                      kg_padded(rows) * kg_padded(columns));
}

static ek_matrix transpose_of(const legs *l)
{
    return is_packed(l) ? packed_batch(l->polar, l->transpose, l->polar->columns, l->polar->rows)
                        : ek_transposed(l->x.stored);
}

/* A dry run takes both ways, since the device may lack the room later. */
static bool packs(ek_polar *polar)
{
    ek_blas *blas = &polar->blas;
    const ek_matrix x = packed_batch(polar, NULL, polar->rows, polar->columns);
    const ek_matrix factor = packed_batch(polar, NULL, polar->columns, polar->columns);
    return polar->may_pack && (polar->type == KG_F16 || blas->splits) &&
           ek_tested_choice(blas, &(ek_product){1, x, ek_transposed(factor), 0, x}).kernel &&
           ek_try_to_reserve(blas->stream, &blas->operands[0],
                             ek_polar_packed_bytes(polar, polar->rows)) &&
           ek_stream_branch(blas->stream, true);
}

static ek_packed pack(const ek_polar *polar, ek_packed from, double bound, cl_mem memory)
{
    const ek_matrix *m = &from.stored;
    const ek_packed to = {
        ek_structured(packed_batch(polar, memory, m->rows, m->columns), m->structure),
        ek_scale_for(KG_F16, bound)};
    ek_pack_strided(polar->blas.stream, m, to.scale / from.scale, &to.stored);
    return to;
}

/* Packing frees the memory of x for the Gram matrix, and that of the Gram matrix for X'. */
static legs begin(ek_polar *polar, double radius, bool has_gram)
{
    const ek_packed x = {polar->x, ek_scale_for(polar->type, radius)};
    legs l = {polar, x, {ek_polar_gram_matrix(polar), 1}, polar->spare.memory, radius};
    if (!packs(polar))
        return l;
    l.x = pack(polar, x, radius, polar->blas.operands[0].memory);
    if (has_gram) {
        l.gram = pack(polar, l.gram, radius * radius, x.stored.memory);
        return l;
    }
    pack(polar, (ek_packed){ek_transposed(x.stored), x.scale}, radius, l.transpose);
    l.gram.stored = ek_structured(
        packed_batch(polar, x.stored.memory, polar->columns, polar->columns), EK_HERMITIAN);
    return l;
}

static void form_gram_matrix(legs *l)
{
    const ek_packed left = {transpose_of(l), l->x.scale},
                    right = {ek_transposed(left.stored), left.scale};
    l->gram = ek_packed_beside(&l->gram, l->gram.stored.memory, l->radius * l->radius, 0);
    ek_polar_multiply(l->polar, ek_scaled_product(1, &left, &right, 0, &l->gram));
}

/* Of symmetric matrices that commute. */
static ek_packed multiply(const legs *l, const ek_packed *a, const ek_packed *b, cl_mem memory,
                          double bound)
{
    const ek_packed product = ek_packed_beside(b, memory, bound, 0);
    ek_polar_multiply_fast(l->polar, ek_scaled_product(1, a, b, 0, &product));
    return product;
}

/* p(X' X), which is largest at 0. */
static ek_packed evaluate(const legs *l, const ek_stage *stage, cl_mem memory)
{
    const ek_packed factor = ek_packed_beside(&l->gram, memory, stage->linear, -stage->linear);
    ek_product product =
        ek_scaled_product(stage->quintic, &l->gram, &l->gram, stage->cubic, &factor);
    if (!is_packed(l)) {
        ek_copy_scaled(l->polar->blas.stream,
                       &(ek_scaled_copy){product.b, product.c, product.beta, product.gamma});
        product = (ek_product){product.alpha, product.a, product.b, 1, product.c};
    }
    ek_polar_multiply_fast(l->polar, product);
    return factor;
}

static void apply(legs *l, const ek_packed *factor)
{
    const ek_packed next = ek_packed_beside(&l->x, l->gram.stored.memory, l->radius, 0);
    ek_product product = ek_scaled_product(1, &l->x, factor, 0, &next);
    product.d = l->transpose;
    ek_polar_multiply_fast(l->polar, product);
    l->gram.stored.memory = l->x.stored.memory;
    l->x = next;
}

/* From the Gram matrix G. After a stage's factor P that is P G P, and all of these commute. */
static void run_leg(legs *l, const ek_stage *stages, unsigned count)
{
    const ek_buffer *buffers = l->polar->buffers;
    cl_mem unused = buffers[EK_POLAR_SCRATCH].memory;
    ek_packed total = evaluate(l, &stages[0], buffers[EK_POLAR_FACTOR].memory), last = total;
    double gain = stages[0].linear;
    for (unsigned i = 1; i < count; i++) {
        const double radius = 1 + stages[i - 1].ripple;
        const ek_packed half = multiply(l, &l->gram, &last, unused, l->radius * radius);
        l->gram = multiply(l, &last, &half, l->gram.stored.memory, radius * radius);
        l->radius = radius;
        last = evaluate(l, &stages[i], buffers[EK_POLAR_LAST_FACTOR].memory);
        const ek_packed longer = multiply(l, &total, &last, unused, gain *= stages[i].linear);
        unused = total.stored.memory;
        total = longer;
    }
    l->radius = 1 + stages[count - 1].ripple;
    apply(l, &total);
    l->polar->stages += count;
}

static unsigned leg_length(const ek_polar *polar, const ek_polar_design *d, unsigned first)
{
    unsigned count = 1;
    double gain = first == 0 ? d->radius : 1;
    while (ek_polar_is_far_from_square(polar) && first + count < d->depth &&
           (gain *= d->stages[first + count - 1].linear) <= d->most_gain)
        count++;
    return count;
}

static ekiln_status run_legs(legs *l, const ek_polar_design *d, const ekiln_launch *launch,
                             double from, double to)
{
    ek_stream *stream = l->polar->blas.stream;
    for (unsigned first = 0, count = 0; first < d->depth; first += count) {
        const double done = from + (to - from) * first / d->depth;
        stream->pace = (ek_pace){launch, "filter", done, done};
        EK_TRY(ek_stream_progress(stream, launch, "filter", done));
        if (first > 0)
            form_gram_matrix(l);
        count = leg_length(l->polar, d, first);
        run_leg(l, d->stages + first, count);
    }
    return stream->status;
}

/* x, with its lines lying as those of `like` do if it is packed. */
static ek_matrix result_like(const legs *l, const ek_matrix *like)
{
    return like->across == 1 ? l->x.stored : ek_transposed(transpose_of(l));
}

ekiln_status ek_polar_filter(ek_polar *polar, const ek_polar_design *design,
                             const ekiln_launch *launch, double from, double to)
{
    legs l = begin(polar, design->radius, true);
    EK_TRY(run_legs(&l, design, launch, from, to));
    const ek_matrix result = result_like(&l, &polar->x), spare = polar->spare;
    /* A strided result is x already, and a packed one needs the other buffer. */
    if (result.memory == (is_packed(&l) ? polar->x.memory : spare.memory)) {
        polar->spare = polar->x;
        polar->x = spare;
    }
    if (is_packed(&l))
        ek_copy_scaled(polar->blas.stream, &(ek_scaled_copy){result, polar->x, 1 / l.x.scale});
    return polar->blas.stream->status;
}

ekiln_status ek_polar_filter_into(ek_polar *polar, const ek_polar_design *design,
                                  const ekiln_launch *launch, const ek_matrix *u,
                                  const ek_norms *norms)
{
    legs l = begin(polar, design->radius, false);
    form_gram_matrix(&l);
    EK_TRY(run_legs(&l, design, launch, 0, 1));
    ek_copy_scaled(polar->blas.stream,
                   &(ek_scaled_copy){result_like(&l, u), *u, 1 / l.x.scale, 0, KG_MARKED, norms});
    return polar->blas.stream->status;
}
