#include "entry.h"
#include "message.h"
#include "product.h"

#include <eigenkiln/gemm.h>
#include <stdlib.h>

typedef struct gemm_command {
    product_command product;
    ekiln_gemm_options options;
    ekiln_gemm *plan;
    ekiln_gemm_report report;
} gemm_command;

static int parse(int argc, char **argv, gemm_command *g)
{
    int splits = false;
    const option_row rows[] = {
        {"precision", "auto|split", "Split multiplies f32 as pairs of halves, on matrix units.",
         .choice = &splits},
        PRODUCT_OPTION_ROWS(&g->product),
        {0},
    };
    const command_line line = {"gemm A B -o OUT [options]", rows, g->product.files.paths, 2};
    const int parsed = parse_product(argc, argv, &line, &g->product);
    g->options.engine = (ekiln_engine)g->product.common.engine;
    g->options.precision = splits ? EKILN_PRECISION_SPLIT : EKILN_PRECISION_AUTO;
    return parsed;
}

static ekiln_status multiply(product_command *p, const ekiln_launch *launch,
                             const ekiln_view *views)
{
    gemm_command *g = (gemm_command *)p;
    return ekiln_gemm_run(g->plan, launch, p->alpha, &views[A], &views[B], p->beta, &views[C],
                          &g->report);
}

static int execute(gemm_command *g)
{
    product_command *p = &g->product;
    if (!open_product(p))
        return EXIT_FAILURE;
    g->options.rows = p->files.rows;
    g->options.columns = p->files.columns;
    g->options.depth = p->files.depth;
    g->options.batch = p->files.batch;
    g->options.dtype = p->files.dtype;
    if (!succeeded(ekiln_gemm_create(p->common.context, &g->options, &g->plan)))
        return EXIT_FAILURE;
    const int status = compute_product(p);
    print_product(p, "kernel", g->report.kernel, g->report.engine, g->report.workspace_bytes);
    return status;
}

static int run_command(int argc, char **argv)
{
    gemm_command g = {PRODUCT_INIT(multiply), EKILN_GEMM_OPTIONS_INIT, NULL,
                      EKILN_GEMM_REPORT_INIT};
    int status = parse(argc, argv, &g);
    if (status == PROCEED)
        status = execute(&g);
    ekiln_gemm_destroy(g.plan);
    close_product(&g.product);
    return status;
}

const command_entry GEMM_COMMAND = {"gemm", run_command, "multiply two matrices"};
