#include "kernelgen/gemm/symm_function.h"

#include "kernelgen/core/prelude.h"
#include "kernelgen/gemm/shuffle_product.h"
#include "kernelgen/vendor/lanes.h"

#include <string.h>

enum {
    MOST_EACH_WAY = 4,  /* of an item's sums */
    MOST_ABREAST = 256, /* items, each way */
    MOST_SCRATCH = 4096,
    STEP_TERMS = 16
};

/* The product is of LEFT(i, k) and RIGHT(k, j), which are 0 outside their matrices. */
static void define_access(kg_source *source, const kg_symm_function *f)
{
    for (unsigned i = 0; i < 3; i++)
        kg_print(source, "#define %c_SPACE %s\n", "ABC"[i], f -> is_local[i] ? "local" : "global");
    kg_define(source, "ROWS", f->rows);
    kg_define(source, "COLUMNS", f->columns);
    kg_define(source, "ORDER", f->left ? f->rows : f->columns);
    kg_define(source, "ITEMS", f->items);
    kg_define_text(source, "LINE", f->lower ? "max" : "min");
    kg_define_text(source, "PLACE", f->lower ? "min" : "max");
    kg_define_text(source, "LEFT(i, k)",
                   f->left ? "a_entry(a, a_leading, i, k)" : "b_entry(b, b_leading, i, k)");
    kg_define_text(source, "RIGHT(k, j)",
                   f->left ? "b_entry(b, b_leading, k, j)" : "a_entry(a, a_leading, k, j)");
    kg_define_text(source, "FINISH(i, j, sum)",
                   "finish(c, c_leading, i, j, depth ? alpha * (sum) : 0, beta)");
    kg_code(source, CL(
        INLINE real a_entry(A_SPACE const element *a, size_t leading, uint i, uint j) {
            return max(i, j) < ORDER ? widen(a[LINE(i, j) * leading + PLACE(i, j)]) : 0;
        }

        INLINE real b_entry(B_SPACE const element *b, size_t leading, uint i, uint j) {
            return i < ROWS && j < COLUMNS ? widen(b[i * leading + j]) : 0;
        }

        INLINE void finish(C_SPACE element *c, size_t leading, uint i, uint j, real product,
                           real beta) {
            if (i < ROWS && j < COLUMNS)
                c[i * leading + j] =
                    narrow(beta == 0 ? product : product + beta * widen(c[i * leading + j]));
        }
    ));
}

/* The items form a grid, and a block of both operands is staged for each of its steps. */
static unsigned write_for_work_group(kg_source *source, const kg_symm_function *f)
{
    unsigned across = 1;
    while (across < kg_least(f->columns, MOST_ABREAST) && 2 * across <= f->items &&
           across * kg_least(across, f->rows) < f->items)
        across *= 2;
    unsigned down = 1;
    while (down < kg_least(f->rows, MOST_ABREAST) && (down + 1) * across <= f->items)
        down++;
    const unsigned high = down * kg_least(kg_pieces(f->rows, down), MOST_EACH_WAY);
    const unsigned wide = across * kg_least(kg_pieces(f->columns, across), MOST_EACH_WAY);
    unsigned terms = kg_least(f->left ? f->rows : f->columns, STEP_TERMS);
    while (terms > 1 && (terms + 1) * high + terms * wide > MOST_SCRATCH)
        terms /= 2;
    kg_define(source, "DOWN", down);
    kg_define(source, "ACROSS", across);
    kg_define(source, "HIGH", high);
    kg_define(source, "WIDE", wide);
    kg_define(source, "TERMS", terms);
    kg_define(source, "PITCH", terms | 1);
    kg_define_text(source, "EACH_SUM",
                   "UNROLL for (uint i = 0; i < HIGH / DOWN; i++) UNROLL for (uint j = 0; j < WIDE "
                   "/ ACROSS; j++)");
    kg_code(source, CL(
        local real *x = scratch, *y = scratch + HIGH * PITCH;
        const uint down = item / ACROSS % DOWN, across = item % ACROSS;
        for (uint top = 0; top < ROWS; top += HIGH)
            for (uint side = 0; side < COLUMNS; side += WIDE) {
                real sums[HIGH / DOWN][WIDE / ACROSS];
                EACH_SUM sums[i][j] = 0;
                for (uint first = 0; first < depth; first += TERMS) {
                    for (uint i = item; i < HIGH * TERMS; i += ITEMS)
                        x[i / TERMS * PITCH + i % TERMS] = LEFT(top + i / TERMS, first + i % TERMS);
                    for (uint i = item; i < TERMS * WIDE; i += ITEMS)
                        y[i] = RIGHT(first + i / WIDE, side + i % WIDE);
                    barrier(CLK_LOCAL_MEM_FENCE);
                    UNROLL for (uint k = 0; k < TERMS; k++)
                        EACH_SUM sums[i][j] +=
                            x[(i * DOWN + down) * PITCH + k] * y[k * WIDE + j * ACROSS + across];
                    barrier(CLK_LOCAL_MEM_FENCE);
                }
                if (item < DOWN * ACROSS)
                    EACH_SUM FINISH(top + i * DOWN + down, side + j * ACROSS + across, sums[i][j]);
            }
    ));
    return high * (terms | 1) + terms * wide;
}

/* The lanes form segments as wide as C, which take its tiles in turn. */
static void write_on_shuffles(kg_source *source, const kg_profile *profile,
                              const kg_symm_function *f)
{
    unsigned width = kg_least(profile->lanes, KG_WIDEST_SEGMENT);
    while (width / 2 >= f->columns)
        width /= 2;
    const unsigned most_rows = profile->registers >= 255 ? 16 : f->type == KG_F64 ? 4 : 8;
    kg_define(source, "TILE_COLUMNS", width);
    kg_define(source, "TILE_ROWS", kg_least(kg_pieces(f->rows, profile->lanes / width), most_rows));
    kg_define_text(source, "X(i, k)", "LEFT(top + i, k)");
    kg_define_text(source, "Y(k)", "RIGHT(k, side + lane)");
    kg_code(source, CL(
        local uint *const lane_space = (local uint *)scratch;
        const uint lane = item % TILE_COLUMNS, first_lane = item - lane;
        for (uint band = 0; band < ROWS; band += LANES / TILE_COLUMNS * TILE_ROWS)
            for (uint side = 0; side < COLUMNS; side += TILE_COLUMNS) {
                const uint top = band + item / TILE_COLUMNS * TILE_ROWS;
    ));
    kg_shuffle_product(source);
    kg_code(source, CL(
                UNROLL for (uint i = 0; i < TILE_ROWS; i++)
                    FINISH(top + i, side + lane, sums[i]);
            }
    ));
}

/* Items that cannot talk to each other each take four rows of a column at a time. */
static void write_apart(kg_source *source)
{
    kg_code(source, CL(
        for (uint at = item; at < (ROWS + 3) / 4 * COLUMNS; at += ITEMS) {
            const uint top = at / COLUMNS * 4, j = at % COLUMNS;
            real sums[4] = {0};
            _Pragma("unroll 2") for (uint k = 0; k < depth; k++) {
                UNROLL for (uint i = 0; i < 4; i++)
                    sums[i] += LEFT(top + i, k) * RIGHT(k, j);
            }
            UNROLL for (uint i = 0; i < 4; i++)
                FINISH(top + i, j, sums[i]);
        }
    ));
}

/* On Intel's devices the caller's kernel decides how large its sub-groups are. */
static void write_either(kg_source *source, const kg_profile *profile, const kg_symm_function *f)
{
    kg_code(source, CL(
        if (get_sub_group_size() == LANES && sub_group_all(get_sub_group_local_id() == item)) {
    ));
    write_on_shuffles(source, profile, f);
    kg_code(source, CL(} else {));
    write_apart(source);
    kg_code(source, CL(}));
}

static size_t write_body(kg_source *source, const kg_profile *profile, const kg_symm_function *f)
{
    const kg_type type = kg_sum_type(f->type);
    const bool shuffles = !f->whole_group && f->items == profile->lanes;
    kg_begin(source, f->name, f->items);
    kg_define_type(source, "real", type);
    kg_define_element(source, f->type);
    if (shuffles)
        kg_lanes(source, profile, type);
    define_access(source, f);
    kg_code(source, CL(
        INLINE void product(real alpha, A_SPACE const element *a, uint a_leading,
                            B_SPACE const element *b, uint b_leading, real beta, C_SPACE element *c,
                            uint c_leading, local real *scratch) {
            const uint item = (uint)((get_local_id(2) * get_local_size(1) + get_local_id(1)) *
                                     get_local_size(0) + get_local_id(0)) % ITEMS;
            const uint depth = alpha == 0 ? 0 : ORDER;
    ));
    unsigned scratch = 0;
    if (f->whole_group)
        scratch = write_for_work_group(source, f);
    else if (shuffles && profile->vendor == KG_INTEL && !profile->emulated)
        write_either(source, profile, f);
    else if (shuffles)
        write_on_shuffles(source, profile, f);
    else
        write_apart(source);
    kg_code(source, CL(}));
    return (size_t)scratch * kg_bytes(type);
}

typedef enum name_use {
    RENAME_FUNCTIONS,
    FORGET_ALL
} name_use;

/* The body's functions each start a line with INLINE, and its macros with #define. */
static void for_each_name(kg_source *source, const char *body, const char *prefix, name_use use)
{
    for (const char *line = body; *line; line = strchr(line, '\n') + 1) {
        const char *name = line + strlen("#define ");
        if (strncmp(line, "INLINE ", strlen("INLINE ")) == 0) {
            for (name = strchr(line, '('); name[-1] != ' ' && name[-1] != '*';)
                name--;
        } else if (use != FORGET_ALL || strncmp(line, "#define ", strlen("#define ")) != 0) {
            continue;
        }
        const int length = (int)strcspn(name, " (");
        if (use == FORGET_ALL)
            kg_print(source, "#undef %.*s\n", length, name);
        else
            kg_print(source, "#define %.*s %s_%.*s\n", length, name, prefix, length, name);
    }
}

size_t kg_write_symm_function(kg_source *source, const kg_profile *profile,
                              const kg_symm_function *function)
{
    kg_source body = {0};
    const size_t local_bytes = write_body(&body, profile, function);
    source->failed |= body.failed;
    if (!body.failed) {
        for_each_name(source, body.text, function->name, RENAME_FUNCTIONS);
        kg_print(source, "%s", body.text);
        for_each_name(source, body.text, function->name, FORGET_ALL);
    }
    kg_source_free(&body);

    /* After the macros are gone, so that the function may have the name of one. */
    const char *real = KG_TYPE_FACTS[kg_sum_type(function->type)].scalar;
    const char *element = KG_TYPE_FACTS[function->type].scalar;
    const char *type = function->type == KG_F16 ? "half" : element;
    const char *a = function->is_local[0] ? "local" : "global";
    const char *b = function->is_local[1] ? "local" : "global";
    const char *c = function->is_local[2] ? "local" : "global";
    kg_print(source,
             "static inline __attribute__((always_inline)) void %s(\n"
             "    %s alpha, %s const %s *a, uint a_leading, %s const %s *b, uint b_leading,\n"
             "    %s beta, %s %s *c, uint c_leading, local %s *scratch) {\n",
             function->name, real, a, type, b, type, real, c, type, real);
    kg_print(source,
             "    %s_product(alpha, (%s const %s *)a, a_leading, (%s const %s *)b, b_leading,\n"
             "        beta, (%s %s *)c, c_leading, scratch);\n}\n",
             function->name, a, element, b, element, c, element);
    return local_bytes;
}
