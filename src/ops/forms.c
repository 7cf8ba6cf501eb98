#include "src/ops/forms.h"

#include <string.h>

/* A key is the name of its option, so the format follows the API. */
#define FIELD(operation, option, words)                                                            \
    {                                                                                              \
#option, offsetof(ekiln_##operation##_options, option),                                    \
            sizeof((ekiln_##operation##_options *)0)->option, (words)                              \
    }

static const char WIDE_TYPES[] = "f32|f64", ALL_TYPES[] = "f32|f64|f16|bf16";
static const char LAYOUTS[] = "row-major|column-major", TRIANGLES[] = "lower|upper";
static const char ENGINES[] = "auto|clblast|tiled|matrix-units";
static const char FACTORS[] = "none|thin|full", FLAGS[] = "false|true";

const ek_form EK_FORMS[EK_OPERATIONS] = {
    [EK_JOB_PSD] = {"psd",
                    {.psd = EKILN_PSD_OPTIONS_INIT},
                    1,
                    {
                        FIELD(psd, dtype, WIDE_TYPES),
                        FIELD(psd, batch, NULL),
                        FIELD(psd, order, NULL),
                        FIELD(psd, layout, LAYOUTS),
                        FIELD(psd, triangle, TRIANGLES),
                        FIELD(psd, precision, "auto|half|split|single|double|exact"),
                        FIELD(psd, engine, ENGINES),
                        FIELD(psd, deflation, FLAGS),
                        FIELD(psd, sketch_probes, NULL),
                        FIELD(psd, sketch_steps, NULL),
                        FIELD(psd, warm_start, FLAGS),
                    }},
    [EK_JOB_SVD] = {"svd",
                    {.svd = EKILN_SVD_OPTIONS_INIT},
                    2,
                    {
                        FIELD(svd, dtype, WIDE_TYPES),
                        FIELD(svd, batch, NULL),
                        FIELD(svd, rows, NULL),
                        FIELD(svd, columns, NULL),
                        FIELD(svd, layout, LAYOUTS),
                        FIELD(svd, u, FACTORS),
                        FIELD(svd, vt, FACTORS),
                        FIELD(svd, method, "auto|jacobi|bidiagonal"),
                    }},
    [EK_JOB_EIGH] = {"eigh",
                     {.eigh = EKILN_EIGH_OPTIONS_INIT},
                     1,
                     {
                         FIELD(eigh, dtype, WIDE_TYPES),
                         FIELD(eigh, batch, NULL),
                         FIELD(eigh, order, NULL),
                         FIELD(eigh, layout, LAYOUTS),
                         FIELD(eigh, triangle, TRIANGLES),
                         FIELD(eigh, vectors, FLAGS),
                         FIELD(eigh, method, "auto|jacobi|tridiagonal"),
                     }},
    [EK_JOB_HADAMARD] = {"hadamard",
                         {.hadamard = EKILN_HADAMARD_OPTIONS_INIT},
                         1,
                         {
                             FIELD(hadamard, dtype, ALL_TYPES),
                             FIELD(hadamard, batch, NULL),
                             FIELD(hadamard, length, NULL),
                             FIELD(hadamard, transpose, FLAGS),
                             FIELD(hadamard, engine, ENGINES),
                         }},
    [EK_JOB_SYMM] = {"symm",
                     {.symm = EKILN_SYMM_OPTIONS_INIT},
                     2,
                     {
                         FIELD(symm, dtype, ALL_TYPES),
                         FIELD(symm, batch, NULL),
                         FIELD(symm, rows, NULL),
                         FIELD(symm, columns, NULL),
                         FIELD(symm, layout, LAYOUTS),
                         FIELD(symm, side, "left|right"),
                         FIELD(symm, triangle, TRIANGLES),
                         FIELD(symm, variant, "auto|tiled|matrix-units|thin|sub-group|plain"),
                     }},
};

/* An option is a bool, an enum or a uint32_t, or a size_t. */
typedef union option {
    bool flag;
    uint32_t small;
    size_t large;
} option;

size_t ek_field_get(const ek_field *field, const ek_job_options *options)
{
    option o = {.large = 0};
    memcpy(&o, (const char *)options + field->offset, field->bytes);
    return field->bytes == sizeof o.flag    ? o.flag
           : field->bytes == sizeof o.small ? o.small
                                            : o.large;
}

void ek_field_set(const ek_field *field, ek_job_options *options, size_t value)
{
    const option o = field->bytes == sizeof o.flag    ? (option){.flag = value}
                     : field->bytes == sizeof o.small ? (option){.small = (uint32_t)value}
                                                      : (option){.large = value};
    memcpy((char *)options + field->offset, &o, field->bytes);
}
