#include "src/blas/select.h"

#include "src/blas/packed.h"
#include "src/blas/sliced.h"
#include "src/blas/speed.h"
#include "src/blas/strided.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const ek_product_kernel *const EK_PRODUCT_KERNELS[] = {
    &EK_SUB_GROUP,      &EK_PLAIN,        &EK_THIN,       &EK_STRIDED_MMA,
    &EK_STRIDED_FMA,    &EK_PACKED_WGMMA, &EK_PACKED_MMA, &EK_PACKED_FMA,
    &EK_PACKED_CLBLAST, &EK_SLICED_WGMMA, &EK_SLICED_MMA, NULL};

const char *const EK_FILLING_TOPICS[EK_FILLINGS] = {"tile small", "tile medium", "tile large"};

enum {
    OPERAND_KINDS = KG_REAL_TYPES + 1 /* each type, and split operands */
};

typedef enum result_kind {
    STRIDED,
    MIRRORED,
    COMPACT,
    LOWER_TILES, /* of a strided result */
    PAIRED,
    RESULT_KINDS
} result_kind;

_Static_assert(sizeof EK_PRODUCT_KERNELS / sizeof(ek_product_kernel *) * OPERAND_KINDS *
                       RESULT_KINDS <=
                   EK_PRODUCT_VERDICTS,
               "each self-test has a verdict");

const char *ekiln_engine_name(ekiln_engine engine)
{
    static const char *const names[] = {"auto", "clblast", "tiled", "matrix-units"};
    return (size_t)engine < sizeof names / sizeof *names ? names[engine] : NULL;
}

const ek_product_kernel *ek_kernel_named(const char *name)
{
    const ek_product_kernel *const *kernel = EK_PRODUCT_KERNELS;
    while (*kernel && strcmp((*kernel)->name, name) != 0)
        kernel++;
    return *kernel;
}

static result_kind result_of(const ek_product *product, const ek_product_kernel *kernel)
{
    if (!ek_is_mirrored(product))
        return kernel->packs && ek_is_lower(product) ? LOWER_TILES : STRIDED;
    return ek_is_paired(product) ? PAIRED : product->c.is_compact ? COMPACT : MIRRORED;
}

_Atomic(ek_verdict) *ek_verdict_of(const ek_blas *blas, const ek_product *product,
                                   const ek_product_kernel *kernel)
{
    size_t index = 0;
    while (EK_PRODUCT_KERNELS[index] != kernel)
        index++;
    const bool splits = blas->splits || product->c.storage == KG_SPLIT;
    const size_t kind = index * OPERAND_KINDS + (splits ? KG_REAL_TYPES : product->c.type);
    return &blas->stream->context->verdicts[RESULT_KINDS * kind + result_of(product, kernel)];
}

/* A value is the kernel's name, and then its variant's. */
ek_choice ek_tuned_choice(const ek_tuning *tuning, const char *name)
{
    char value[EK_TUNING_WORDS];
    if (!ek_tuning_get(tuning, name, value))
        return (ek_choice){0};
    char *variant = strchr(value, ' ');
    if (variant)
        *variant++ = 0;
    ek_choice choice = {ek_kernel_named(value)};
    if (!choice.kernel || !choice.kernel->variants)
        return choice;
    for (; variant && choice.kernel->variants[choice.variant]; choice.variant++)
        if (strcmp(choice.kernel->variants[choice.variant], variant) == 0)
            return choice;
    return (ek_choice){0};
}

void ek_tune_choice(ek_tuning *tuning, const char *name, ek_choice choice)
{
    char value[EK_TUNING_WORDS];
    const char *const *variants = choice.kernel ? choice.kernel->variants : NULL;
    if (choice.kernel)
        snprintf(value, sizeof value, "%s%s%s", choice.kernel->name, variants ? " " : "",
                 variants ? variants[choice.variant] : "");
    ek_tuning_set(tuning, name, choice.kernel ? value : NULL);
}

ek_choice ek_usual_choice(const ek_blas *blas, const ek_product *product,
                          const ek_product_kernel *kernel)
{
    return (ek_choice){
        kernel, kernel->usual_variant ? kernel->usual_variant(blas->stream->profile, product) : 0};
}

static bool is_open(const ek_blas *blas, const ek_product *product, ek_choice choice)
{
    const ek_product_kernel *kernel = choice.kernel;
    return kernel && (!blas->kernel || kernel == blas->kernel) &&
           (blas->engine == EKILN_ENGINE_AUTO || kernel->engine == blas->engine) &&
           kernel->serves(blas, product, choice) &&
           *ek_verdict_of(blas, product, kernel) != EK_FAILED;
}

static ek_choice follow_tuning(const ek_blas *blas, const ek_product *product, ek_choice best)
{
    const ek_tuning *tuning = &blas->stream->context->tuning;
    const kg_profile *profile = blas->stream->profile;
    char name[EK_TUNING_WORDS];
    if (ek_is_mirrored(product))
        ek_name_filter_choice(name, ek_format(&product->c), "engine");
    else if (best.kernel->variants && ek_tile_class(profile, product) < EK_TILE_CLASSES)
        ek_name_tile_class(name, product->c.type, ek_tile_class(profile, product));
    else
        return best;
    ek_choice tuned = ek_tuned_choice(tuning, name);
    best =
        is_open(blas, product, tuned) && tuned.kernel->packs == best.kernel->packs ? tuned : best;
    if (best.kernel != &EK_PACKED_FMA)
        return best;
    ek_name_filter_choice(name, ek_format(&product->c),
                          EK_FILLING_TOPICS[ek_filling(profile, product)]);
    tuned = ek_tuned_choice(tuning, name);
    return tuned.kernel == best.kernel ? tuned : (ek_choice){best.kernel};
}

ek_choice ek_cheapest_choice(const ek_blas *blas, const ek_product *product)
{
    ek_choice best = {0};
    double least = INFINITY;
    for (const ek_product_kernel *const *kernel = EK_PRODUCT_KERNELS; *kernel && least > 0;
         kernel++) {
        const ek_choice choice = ek_usual_choice(blas, product, *kernel);
        const double cost = !is_open(blas, product, choice) ? INFINITY
                            : blas->kernel                  ? 0
                                           : (*kernel)->cost(blas, product, choice);
        best = cost < least ? choice : best;
        least = fmin(least, cost);
    }
    return best;
}

ek_choice ek_expected_choice(const ek_blas *blas, const ek_product *product)
{
    const ek_choice best = ek_cheapest_choice(blas, product);
    return best.kernel && ek_is_tuned(&blas->stream->context->tuning)
               ? follow_tuning(blas, product, best)
               : best;
}
