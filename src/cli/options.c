#include "options.h"

#include "message.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ROWS = 40,
    FIRST_ROW_CODE = 256
};

static bool find_word(const option_row *row, const char *text, size_t text_length, int *position)
{
    const char *word = row->value;
    for (*position = 0; *word; ++*position) {
        const size_t length = strcspn(word, "|");
        if (length == text_length && strncmp(word, text, length) == 0)
            return true;
        word += length + (word[length] == '|');
    }
    return FAIL("--%s takes %s, not \"%.*s\"", row->name, row->value, (int)text_length, text);
}

static bool parse_bits(const option_row *row, const char *text)
{
    for (;; text++) {
        const size_t length = strcspn(text, ",");
        int position = 0;
        if (!find_word(row, text, length, &position))
            return false;
        *row->bits |= (uint64_t)1 << position;
        if (!*(text += length))
            return true;
    }
}

static bool parse_value(const option_row *row, const char *text)
{
    char *end = NULL;
    errno = 0;
    if (row->choice)
        return find_word(row, text, strlen(text), row->choice);
    if (row->bits)
        return parse_bits(row, text);
    if (row->number) {
        *row->number = strtod(text, &end);
        if (end == text || *end || !isfinite(*row->number))
            return FAIL("--%s takes a finite number, not \"%s\"", row->name, text);
    } else if (row->count) {
        *row->count = strtoull(text, &end, 10);
        if (end == text || *end || errno || strchr(text, '-'))
            return FAIL("--%s takes a whole number, not \"%s\"", row->name, text);
    } else if (row->text) {
        *row->text = text;
    } else if (row->flag) {
        *row->flag = true;
    }
    return !end || (row->number ? *row->number : (double)*row->count) >= row->least ||
           FAIL("--%s must be at least %g, and is %s", row->name, row->least, text);
}

static void print_help(const command_line *line)
{
    printf("Usage: eigenkiln %s\n\n", line->usage);
    for (const option_row *row = line->rows; row->name; row++)
        printf("  --%s %s\n        %s\n", row->name, row->value ? row->value : "", row->help);
}

int wrong_usage(const command_line *line)
{
    fprintf(stderr, "Usage: eigenkiln %s\nAdd --help for the options.\n", line->usage);
    return EXIT_USAGE;
}

int parse_command_line(int argc, char **argv, const command_line *line)
{
    struct option options[MAX_ROWS + 2] = {{"help", no_argument, NULL, 'h'}};
    int output_code = '?';
    for (int i = 0; i < MAX_ROWS && line->rows[i].name; i++) {
        options[i + 1] = (struct option){line->rows[i].name,
                                         line->rows[i].flag ? no_argument : required_argument, NULL,
                                         FIRST_ROW_CODE + i};
        if (strcmp(line->rows[i].name, "output") == 0)
            output_code = FIRST_ROW_CODE + i;
    }
    for (int code;
         (code = getopt_long(argc, argv, output_code == '?' ? "h" : "ho:", options, NULL)) != -1;) {
        if (code == 'h') {
            print_help(line);
            return EXIT_SUCCESS;
        }
        code = code == 'o' ? output_code : code;
        if (code < FIRST_ROW_CODE || !parse_value(&line->rows[code - FIRST_ROW_CODE], optarg))
            return wrong_usage(line);
    }
    if (line->operand_count == ONE_OR_MORE && argc == optind) {
        note("expected an argument besides the options");
        return wrong_usage(line);
    }
    if (line->operand_count != ONE_OR_MORE && argc - optind != line->operand_count) {
        note("expected %d argument%s besides the options, and found %d", line->operand_count,
             line->operand_count == 1 ? "" : "s", argc - optind);
        return wrong_usage(line);
    }
    for (int i = 0; i < argc - optind; i++)
        line->operands[i] = argv[optind + i];
    return PROCEED;
}
