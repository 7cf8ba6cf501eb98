/* How fast products are, for choices and to keep launches short. */
#ifndef EK_BLAS_SPEED_H
#define EK_BLAS_SPEED_H

#include "src/blas/matrix.h"
#include "src/runtime/context.h"

/* Desktop drivers reset a GPU whose kernel runs for 2 s. Speeds may be far below our guess. */
#define EK_LAUNCH_SECONDS 0.025

/* In operations a second, from the profile's costs. */
double ek_guessed_speed(const kg_profile *profile, kg_loop loop, kg_format format);

/* The same, unless the device was tuned. */
double ek_speed(const ekiln_context *context, kg_loop loop, kg_format format);

/* In a tuning, such as "filter f32 half" and then the topic. */
void ek_name_filter_choice(char name[EK_TUNING_WORDS], kg_format format, const char *topic);

/* A speed of 0 is removed. */
void ek_tune_speed(ek_tuning *tuning, kg_loop loop, kg_format format, double speed);

#endif
