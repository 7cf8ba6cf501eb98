#include "src/jobs/tune/products.h"

#include "src/base/numbers.h"
#include "src/blas/self_test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Zeros can run faster than real data. */
static cl_mem reserve_noise(ek_stream *stream, ek_buffer *to, kg_type type, size_t bytes)
{
    const size_t period = 4093 * (size_t)kg_bytes(type);
    if (bytes <= to->bytes || stream->status != EKILN_OK)
        return to->memory;
    char *noise = malloc(bytes);
    if (!noise)
        ek_stream_check(stream, CL_OUT_OF_HOST_MEMORY, "make room for numbers");
    for (size_t i = 0; noise && i * kg_bytes(type) < bytes && i * kg_bytes(type) < period; i++)
        ek_put_number(noise, type, i, ek_noise(i));
    for (size_t done = period; noise && done < bytes; done *= 2)
        memcpy(noise + done, noise, done < bytes - done ? done : bytes - done);
    ek_write(stream, ek_reserve(stream, to, bytes), bytes, noise);
    free(noise);
    return to->memory;
}

/* The second pass comes after the buffers have stopped growing. */
static void provide_memory(ek_arena *arena, size_t count)
{
    for (size_t i = 0; i < 2 * count; i++) {
        ek_product *p = &arena->samples[i % count];
        ek_matrix *const m[] = {&p->a, &p->b, &p->c};
        for (size_t k = 0; k < 3; k++)
            m[k]->memory = reserve_noise(&arena->stream, &arena->matrices[k], m[k]->type,
                                         m[k]->batch * m[k]->rows * m[k]->columns *
                                             kg_entry_bytes(ek_format(m[k])));
        p->d = p->b.memory;
        arena->blas[i % count].stream = &arena->stream;
    }
}

static ekiln_status check(void *subject, size_t candidate)
{
    const ek_arena *arena = subject;
    return ek_self_test_product(arena->blas, arena->samples, arena->choices[candidate]);
}

static void enqueue(void *subject, size_t candidate, size_t sample)
{
    ek_arena *arena = subject;
    ek_blas *blas = &arena->blas[sample];
    ek_choice choice = arena->choices[candidate];
    if (arena->by_kernel && choice.kernel->variants)
        choice = ek_expected_choice(&(ek_blas){blas->stream, .kernel = choice.kernel},
                                    &arena->samples[sample]);
    choice.kernel->launch(blas, &arena->samples[sample], choice);
}

/* Several variants may come to the same on a device, which enters once. */
static void enter(ek_arena *arena, ek_choice choice)
{
    ek_contest *c = &arena->contest;
    const ek_product_kernel *kernel = choice.kernel;
    if (c->candidates == EK_MOST_CANDIDATES || !kernel->serves(arena->blas, arena->samples, choice))
        return;
    char *label = c->labels[c->candidates];
    if (arena->by_kernel)
        snprintf(label, EK_TUNING_WORDS, "%s%s", ekiln_engine_name(kernel->engine),
                 kernel->loop == KG_WGMMA ? " wgmma" : "");
    else
        kernel->describe(arena->blas, arena->samples, choice, label);
    for (size_t i = 0; i < c->candidates; i++)
        if (strcmp(c->labels[i], label) == 0)
            return;
    arena->choices[c->candidates++] = choice;
}

static void enter_all(ek_arena *arena)
{
    /* Of a mirrored product's kernels, only the one on FMAs has variants. */
    const bool on_fmas = ek_is_mirrored(arena->samples) && !arena->by_kernel;
    ek_blas usual = {&arena->stream, on_fmas ? EKILN_ENGINE_TILED : EKILN_ENGINE_AUTO};
    const ek_choice first = ek_tested_choice(&usual, arena->samples);
    if (!first.kernel || !(arena->by_kernel || first.kernel->variants))
        return;
    enter(arena, first);
    for (const ek_product_kernel *const *kernel = EK_PRODUCT_KERNELS; *kernel; kernel++) {
        if (arena->by_kernel)
            enter(arena, (ek_choice){*kernel});
        else if ((*kernel)->variants &&
                 ek_tested_choice(&(ek_blas){&arena->stream, .kernel = *kernel}, arena->samples)
                     .kernel)
            for (unsigned variant = 0; (*kernel)->variants[variant]; variant++)
                enter(arena, (ek_choice){*kernel, variant});
    }
}

ekiln_status ek_tune_products(ek_arena *arena, const char *name, size_t count, bool by_kernel)
{
    ek_tuner *tuner = arena->tuner;
    ek_contest *c = &arena->contest;
    *c = (ek_contest){.stream = &arena->stream, .samples = count, .subject = arena, check, enqueue};
    snprintf(c->name, sizeof c->name, "%s", name);
    if (!ek_wants_contest(tuner, name))
        return EKILN_OK;
    arena->by_kernel = by_kernel;
    tuner->context->tuning = tuner->found;
    ek_tuning_set(&tuner->context->tuning, name, NULL);
    provide_memory(arena, count);
    enter_all(arena);
    if (c->candidates == 0)
        return arena->stream.status;
    EK_TRY(ek_hold_contest(tuner, c));
    ek_tune_choice(&tuner->found, name, c->winner ? arena->choices[c->winner] : (ek_choice){0});
    return EKILN_OK;
}
