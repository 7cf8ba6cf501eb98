/* Writes the kernels that hold PTX into a folder, as an H100 would get them, so that
 * tools/compile-nvidia can check them on a machine with no GPU. */
#include "kernelgen/convert.h"
#include "kernelgen/product.h"
#include "kernelgen/profiles.h"
#include "kernelgen/thin.h"
#include "src/product/tiling.h"

#include <stdio.h>
#include <stdlib.h>

static kg_profile profile_of(unsigned sm)
{
    return *kg_profile_named(sm == 90 ? "nvidia-sm90" : "nvidia-sm80");
}

static bool write_kernel(const char *folder, unsigned sm, kg_generator *generator, const void *spec,
                         const char *label)
{
    const kg_profile profile = profile_of(sm);
    kg_source source = {0};
    generator(&source, &profile, spec);
    char path[4096];
    snprintf(path, sizeof path, "%s/%s-%s.sm_%u.cl", folder, source.name, label, sm);
    FILE *file = source.failed ? NULL : fopen(path, "w");
    const bool written = file && fputs(source.text, file) >= 0;
    kg_source_free(&source);
    if (file && fclose(file) == 0 && written)
        return true;
    perror(path);
    return false;
}

/* The largest tile on matrix units, and the widest on shuffles. */
static bool write_general(const char *folder, kg_element element)
{
    const char *label = ekiln_dtype_name((ekiln_dtype)element);
    bool written = true;
    for (unsigned sm = 80; sm <= 90; sm += 10) {
        const kg_profile profile = profile_of(sm);
        const ek_tiling tiling = ek_tiled(&profile, element, EK_LARGE_TILE, true);
        written &= write_kernel(folder, sm, tiling.generator, &tiling.spec, label);
    }
    const kg_profile profile = profile_of(90);
    const ek_tiling tiling = ek_shuffled(&profile, &(ek_general){element, .depth = 32});
    return write_kernel(folder, 90, tiling.generator, &tiling.spec, label) && written;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("Usage: write_kernels FOLDER\n", stderr);
        return 2;
    }
    static const char *const names[] = {"half", "split", "single", "double"};
    bool written = true;
    for (kg_storage storage = 0; storage < KG_STORAGES; storage++) {
        const kg_product_spec product = {storage};
        const bool f64 = storage == KG_DOUBLE;
        written &= write_kernel(argv[1], 90, kg_pack, &(kg_convert_spec){storage, f64, f64},
                                names[storage]);
        written &= write_kernel(argv[1], 90, kg_thin, &(kg_thin_spec){false, storage, f64},
                                names[storage]);
        written &=
            write_kernel(argv[1], 90, storage <= KG_SPLIT ? kg_wgmma_product : kg_tiled_product,
                         &product, names[storage]);
        for (unsigned sm = 80; sm <= 90 && storage != KG_SINGLE; sm += 10)
            written &= write_kernel(argv[1], sm, kg_mma_product, &product, names[storage]);
    }
    written &= write_kernel(argv[1], 90, kg_mma_thin, &(kg_mma_thin_spec){32}, names[KG_HALF]);
    for (kg_element element = 0; element < KG_ELEMENTS; element++)
        written &= write_general(argv[1], element);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
