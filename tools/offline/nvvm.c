/* Turns LLVM 7's text on standard input into PTX with libNVVM, as NVIDIA's driver does. */
#include <nvvm.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, const char **argv)
{
    char *text = NULL;
    size_t size = 0;
    const ssize_t length = getdelim(&text, &size, '\0', stdin);
    nvvmProgram program = NULL;
    if (length < 0 || nvvmCreateProgram(&program) != NVVM_SUCCESS)
        return EXIT_FAILURE;
    const int compiled =
        nvvmAddModuleToProgram(program, text, (size_t)length, "kernel.ll") == NVVM_SUCCESS &&
        nvvmCompileProgram(program, argc - 1, argv + 1) == NVVM_SUCCESS;
    free(text);
    (compiled ? nvvmGetCompiledResultSize : nvvmGetProgramLogSize)(program, &size);
    text = calloc(size + 1, 1);
    if (!text)
        return EXIT_FAILURE;
    (compiled ? nvvmGetCompiledResult : nvvmGetProgramLog)(program, text);
    fprintf(compiled ? stdout : stderr, "%s%s\n", compiled ? "" : "error: ", text);
    free(text);
    nvvmDestroyProgram(&program);
    return compiled ? EXIT_SUCCESS : EXIT_FAILURE;
}
