#include "tests/support/command.h"

#include <dirent.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *command;
char printed[PRINTED_BYTES];

int run_with(const char *environment, const char *arguments)
{
    char line[8192];
    snprintf(line, sizeof line, "%s '%s' %s 2>&1", environment, command, arguments);
    FILE *output = popen(line, "r");
    assert_non_null(output);
    printed[fread(printed, 1, sizeof printed - 1, output)] = 0;
    return WEXITSTATUS(pclose(output));
}

void expect(const char *arguments, int status, const char *text)
{
    const int got = run_with("", arguments);
    if (got != status || !strstr(printed, text))
        fail_msg("%s: wanted %d and \"%s\", and got %d and:\n%s", arguments, status, text, got,
                 printed);
}

void put(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
}

void put_text(const char *path, const char *text)
{
    put(path, text, strlen(text));
}

static char folder[] = "command-XXXXXX";

bool enter_folder(int argc, char **argv)
{
    return argc == 2 && (command = realpath(argv[1], NULL)) && mkdtemp(folder) && !chdir(folder);
}

bool leave_folder(void)
{
    DIR *files = opendir(".");
    for (const struct dirent *file; files && (file = readdir(files));) {
        const char *extension = strrchr(file->d_name, '.');
        if (extension && strlen(extension) == 4)
            remove(file->d_name);
    }
    /* The folder is only empty if the command left no temporary file. */
    return files && !closedir(files) && !chdir("..") && !rmdir(folder);
}
