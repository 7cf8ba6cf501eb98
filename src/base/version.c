#include <eigenkiln/eigenkiln.h>

const char *ekiln_version(void)
{
    return EK_VERSION;
}
