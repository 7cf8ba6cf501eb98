/* An application that knows only the installed headers. tools/check-install builds it. */
#include <eigenkiln/psd.h>
#include <stdio.h>

int main(void)
{
    /* Its eigenvalues are 2 and -2, and its projection is all ones. */
    float a[4] = {0, 2, 2, 0};
    ekiln_psd_options options = EKILN_PSD_OPTIONS_INIT;
    options.order = 2;

    ekiln_context *context = NULL;
    ekiln_psd *plan = NULL;
    const bool failed = ekiln_context_create(NULL, &context) ||
                        ekiln_psd_create(context, &options, &plan) ||
                        ekiln_psd_run_host(plan, NULL, a, EKILN_DENSE, a, EKILN_DENSE, NULL, NULL);
    if (failed)
        fprintf(stderr, "%s\n", ekiln_last_error());
    ekiln_psd_destroy(plan);
    ekiln_context_destroy(context);
    printf("%s: %.3f %.3f %.3f %.3f\n", ekiln_version(), a[0], a[1], a[2], a[3]);
    return failed;
}
