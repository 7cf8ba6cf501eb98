/* Each command takes the arguments after its name, and returns the exit status. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

typedef int command_function(int argc, char **argv);

command_function psd_command, svd_command, eigh_command, hadamard_command, symm_command,
    devices_command, cache_command, prebuild_command, kernels_command, selftest_command,
    tune_command;

#endif
