/* A command's row in main's table. */
#ifndef CLI_ENTRY_H
#define CLI_ENTRY_H

typedef struct command_entry {
    const char *name;
    /* Takes the arguments after the name, and returns the exit status. */
    int (*run)(int argc, char **argv);
    const char *summary;
} command_entry;

#endif
