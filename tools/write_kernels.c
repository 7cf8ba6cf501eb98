/* Writes the kernels that hold PTX into a folder, as an H100 would get them, so that
 * tools/compile-nvidia can check them on a machine with no GPU. */
#include "kernelgen/convert.h"
#include "kernelgen/product.h"
#include "kernelgen/thin.h"

#include <stdio.h>
#include <stdlib.h>

static bool write_kernel(const char *folder, unsigned sm, kg_generator *generator, const void *spec,
                         kg_storage storage)
{
    static const char *const names[] = {"half", "split", "single", "double"};
    const kg_profile profile = {.has_f64 = true,
                                .compute_units = 132,
                                .max_group_size = 1024,
                                .local_bytes = (sm == 90 ? 227 : 48) * 1024,
                                .nvidia_sm = sm,
                                .has_wgmma = sm == 90,
                                .lanes = 32};
    kg_source source = {0};
    generator(&source, &profile, spec);
    char path[4096];
    snprintf(path, sizeof path, "%s/%s-%s.sm_%u.cl", folder, source.name, names[storage], sm);
    FILE *file = source.failed ? NULL : fopen(path, "w");
    const bool written = file && fputs(source.text, file) >= 0;
    kg_source_free(&source);
    if (file && fclose(file) == 0 && written)
        return true;
    perror(path);
    return false;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("Usage: write_kernels FOLDER\n", stderr);
        return 2;
    }
    bool written = true;
    for (kg_storage storage = 0; storage < KG_STORAGES; storage++) {
        const kg_product_spec product = {storage};
        const bool f64 = storage == KG_DOUBLE;
        written &=
            write_kernel(argv[1], 90, kg_pack, &(kg_convert_spec){storage, f64, f64}, storage);
        written &=
            write_kernel(argv[1], 90, kg_thin, &(kg_thin_spec){false, storage, f64}, storage);
        written &=
            write_kernel(argv[1], 90, storage <= KG_SPLIT ? kg_wgmma_product : kg_tiled_product,
                         &product, storage);
        for (unsigned sm = 80; sm <= 90 && storage != KG_SINGLE; sm += 10)
            written &= write_kernel(argv[1], sm, kg_mma_product, &product, storage);
    }
    written &= write_kernel(argv[1], 90, kg_mma_thin, &(kg_mma_thin_spec){32}, KG_HALF);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
