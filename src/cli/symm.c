#include "commands.h"
#include "message.h"

int symm_command(int argc, char **argv)
{
    (void)argc;
    note("%s: symm is not built yet", argv[0]);
    return 1;
}
