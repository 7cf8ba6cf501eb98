#include "src/ops/forms.h"

#include <string.h>

#define REFUSE(...) EK_FAIL(EKILN_FILE_ERROR, __VA_ARGS__)

/* Leading zeros are refused, so that "1,000" is not taken for two sizes. */
static bool take_number(const char **text, size_t most, size_t *number)
{
    const char *start = *text;
    for (*number = 0; **text >= '0' && **text <= '9'; ++*text) {
        const size_t digit = (size_t)(**text - '0');
        if (*number > (most - digit) / 10)
            return false;
        *number = 10 * *number + digit;
    }
    return *text > start && (*start != '0' || *text == start + 1);
}

bool ek_next_range(const char **list, size_t *low, size_t *high)
{
    *list += **list == ',';
    if (!take_number(list, UINT32_MAX, low))
        return false;
    *high = *low;
    if (strncmp(*list, "..", 2) != 0)
        return true;
    *list += 2;
    return take_number(list, UINT32_MAX, high);
}

static ekiln_status check_sizes(const char *key, const char *list)
{
    const char *rest = list;
    size_t low, high;
    while (*list != ',' && ek_next_range(&rest, &low, &high)) {
        if (low > high)
            return REFUSE("the range %zu..%zu of %s runs backwards", low, high, key);
        if (!*rest)
            return EKILN_OK;
    }
    return REFUSE("%s takes sizes below 2^32 and ranges, as in 8,100..2000, not \"%.40s\"", key,
                  list);
}

static const char *next_word(const char *words)
{
    words += strcspn(words, "|");
    return words + (*words == '|');
}

static ekiln_status parse_value(const ek_field *field, const char *value, ek_job_options *options)
{
    size_t number = 0;
    if (!field->words) {
        const char *rest = value;
        if (!take_number(&rest, field->bytes < sizeof number ? UINT32_MAX : SIZE_MAX, &number) ||
            *rest)
            return REFUSE("%s takes one whole number, not \"%.40s\"", field->key, value);
    }
    for (const char *word = field->words; word; word = next_word(word), number++) {
        if (!*word)
            return REFUSE("%s takes %s, not \"%.40s\"", field->key, field->words, value);
        if (strcspn(word, "|") == strlen(value) && strncmp(word, value, strlen(value)) == 0)
            break;
    }
    ek_field_set(field, options, number);
    return EKILN_OK;
}

static ekiln_status parse_table(const char *signs, ek_job *job)
{
    const size_t count = strlen(signs);
    size_t order = 1;
    while (order * order < count)
        order++;
    if (job->table)
        return REFUSE("table is given twice");
    if (order * order != count || signs[strspn(signs, "+-")])
        return REFUSE("table takes a + or a - for each entry of a square matrix");
    job->table = signs;
    job->options.hadamard.table_order = order;
    return EKILN_OK;
}

static ekiln_status refuse_key(const ek_job *job, const char *key)
{
    const ek_form *form = &EK_FORMS[job->operation];
    ek_explain("%s has no key \"%.40s\": it has", form->name, key);
    for (const ek_field *field = form->fields + EK_FIELD_BATCH; field->key; field++)
        ek_explain("%s %s%s", ekiln_last_error(), field->key, field[1].key ? "," : "");
    return REFUSE("%s%s", ekiln_last_error(),
                  job->operation == EK_JOB_PSD        ? ", cones"
                  : job->operation == EK_JOB_HADAMARD ? ", table"
                                                      : "");
}

static ekiln_status parse_setting(const char *key, const char *value, ek_job *job, bool *given)
{
    const ek_form *form = &EK_FORMS[job->operation];
    if (job->operation == EK_JOB_HADAMARD && strcmp(key, "table") == 0)
        return parse_table(value, job);
    const bool cones = job->operation == EK_JOB_PSD && strcmp(key, "cones") == 0;
    size_t i = 0;
    while (form->fields[i].key && strcmp(form->fields[i].key, cones ? "order" : key) != 0)
        i++;
    if (!form->fields[i].key)
        return refuse_key(job, key);
    const bool is_axis = i >= EK_FIELD_AXES && i < EK_FIELD_AXES + form->axes;
    if (given[i])
        return is_axis && cones != job->cones ? REFUSE("a job has order or cones, not both")
                                              : REFUSE("%s is given twice", key);
    given[i] = true;
    job->cones |= cones;
    if (!is_axis)
        return parse_value(&form->fields[i], value, &job->options);
    job->sizes[i - EK_FIELD_AXES] = value;
    return check_sizes(key, value);
}

/* Ends the text at its first `separator`, and returns what follows, or NULL. */
static char *cut(char *text, char separator)
{
    char *at = strchr(text, separator);
    if (at)
        *at++ = 0;
    return at;
}

ekiln_status ek_job_parse(char *words, ek_job *job)
{
    char *rest = cut(words, ' ');
    const ek_form *form = EK_FORMS;
    while (strcmp(form->name, words) != 0)
        if (++form == EK_FORMS + EK_OPERATIONS)
            return REFUSE("\"%.40s\" is not an operation: a job starts with psd, svd, eigh, "
                          "hadamard or symm",
                          words);
    *job = (ek_job){(ek_operation)(form - EK_FORMS), form->defaults};
    bool given[EK_MOST_FIELDS] = {false};
    for (char *word; (word = rest);) {
        rest = cut(word, ' ');
        const char *value = cut(word, '=');
        if (!value && (given[EK_FIELD_DTYPE] || (*word >= '0' && *word <= '9')))
            return REFUSE("\"%.40s\" is not of the form key=value, such as %s=64", word,
                          form->fields[EK_FIELD_AXES].key);
        EK_TRY(parse_setting(value ? word : "dtype", value ? value : word, job, given));
    }
    if (!given[EK_FIELD_DTYPE])
        return REFUSE("%s needs a type: %s", form->name, form->fields[EK_FIELD_DTYPE].words);
    for (size_t i = EK_FIELD_AXES; i < EK_FIELD_AXES + form->axes; i++)
        if (!given[i])
            return REFUSE("%s needs a size, such as %s=64", form->name, form->fields[i].key);
    return EKILN_OK;
}

static void print_value(kg_source *text, const ek_field *field, const ek_job *job)
{
    size_t value = ek_field_get(field, &job->options);
    const char *word = field->words;
    for (; word && value > 0; value--)
        word = next_word(word);
    if (word)
        kg_print(text, "%.*s", (int)strcspn(word, "|"), word);
    else
        kg_print(text, "%zu", value);
}

static void print_unless_default(kg_source *text, const ek_field *field, const ek_job *job)
{
    if (ek_field_get(field, &job->options) ==
        ek_field_get(field, &EK_FORMS[job->operation].defaults))
        return;
    kg_print(text, " %s=", field->key);
    print_value(text, field, job);
}

void ek_job_print(kg_source *text, const ek_job *job)
{
    const ek_form *form = &EK_FORMS[job->operation];
    const ek_field *field = form->fields + EK_FIELD_AXES;
    kg_print(text, "%s ", form->name);
    print_value(text, &form->fields[EK_FIELD_DTYPE], job);
    for (size_t axis = 0; axis < form->axes; axis++, field++) {
        kg_print(text, " %s=", job->cones ? "cones" : field->key);
        if (job->sizes[axis])
            kg_print(text, "%s", job->sizes[axis]);
        else
            print_value(text, field, job);
    }
    print_unless_default(text, &form->fields[EK_FIELD_BATCH], job);
    for (; field->key; field++)
        print_unless_default(text, field, job);
    if (job->table)
        kg_print(text, " table=%s", job->table);
}

void ek_job_set_size(ek_job *job, size_t axis, size_t size)
{
    ek_field_set(&EK_FORMS[job->operation].fields[EK_FIELD_AXES + axis], &job->options, size);
}

size_t ek_job_batch(const ek_job *job)
{
    return ek_field_get(&EK_FORMS[job->operation].fields[EK_FIELD_BATCH], &job->options);
}

void ek_job_set_batch(ek_job *job, size_t batch)
{
    ek_field_set(&EK_FORMS[job->operation].fields[EK_FIELD_BATCH], &job->options, batch);
}
