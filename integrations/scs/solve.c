/* Solves an SDPA file with whichever SCS it is linked to, and prints one line of results. */
#include "examples/admm/sdpa.h"

#include <scs.h>
#include <stdio.h>
#include <stdlib.h>

static int by_row_then_column(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row)
                            : (a->column > b->column) - (a->column < b->column);
}

/* SCS gets the dual: minimise b.x with sum(x[i] Fi) - F0 in the cones. So column i is -Fi. */
static ScsMatrix constraint_matrix(sdp *p)
{
    const ScsMatrix a = {zeros(p->entry_count, sizeof *a.x), zeros(p->entry_count, sizeof *a.i),
                         zeros(p->constraints + 1, sizeof *a.p), (scs_int)p->length,
                         (scs_int)p->constraints};
    qsort(p->entries, p->entry_count, sizeof *p->entries, by_row_then_column);
    for (size_t k = 0; k < p->entry_count; k++) {
        a.x[k] = -p->entries[k].value;
        a.i[k] = (scs_int)p->entries[k].column;
        a.p[p->entries[k].row + 1]++;
    }
    for (size_t i = 0; i < p->constraints; i++)
        a.p[i + 1] += a.p[i];
    return a;
}

static double positive(const char *text)
{
    char *end = NULL;
    const double value = strtod(text, &end);
    require(!*end && value > 0 && value <= 1e9, "read a positive number");
    return value;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("Usage: solve FILE EPS MOST_ITERATIONS\n", stderr);
        return 2;
    }
    ScsSettings settings;
    scs_set_default_settings(&settings);
    settings.verbose = 0;
    settings.eps_abs = settings.eps_rel = positive(argv[2]);
    settings.max_iters = (scs_int)positive(argv[3]);

    sdp p = read_sdpa(argv[1]);
    ScsMatrix a = constraint_matrix(&p);
    for (size_t i = 0; i < p.length; i++)
        p.f0[i] = -p.f0[i];
    const ScsData data = {.m = a.m, .n = a.n, .A = &a, .b = p.f0, .c = p.b};
    const ScsCone cone = {.s = zeros(p.cone_count, sizeof *cone.s), .ssize = (scs_int)p.cone_count};
    for (size_t i = 0; i < p.cone_count; i++)
        cone.s[i] = (scs_int)p.orders[i];

    ScsSolution solution = {0};
    ScsInfo info = {0};
    const scs_int status = scs(&data, &cone, &settings, &solution, &info);
    printf("status %d iterations %d objective %.10g setup %.4f solve %.4f cones %.4f "
           "linear %.4f acceleration %.4f\n",
           (int)status, (int)info.iter, info.pobj, info.setup_time / 1e3, info.solve_time / 1e3,
           info.cone_time / 1e3, info.lin_sys_time / 1e3, info.accel_time / 1e3);

    void *owned[] = {solution.x, solution.y, solution.s, cone.s, a.x, a.i, a.p};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    free_sdp(&p);
    return status == SCS_FAILED;
}
