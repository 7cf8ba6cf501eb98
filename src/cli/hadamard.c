#include "commands.h"
#include "message.h"

int hadamard_command(int argc, char **argv)
{
    (void)argc;
    note("%s: hadamard is not built yet", argv[0]);
    return 1;
}
