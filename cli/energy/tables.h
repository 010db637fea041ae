/* What train, eval and predict share: reading tables, and the flags that say how to train. */
#ifndef CLI_ENERGY_TABLES_H
#define CLI_ENERGY_TABLES_H

#include "common/options.h"
#include "predictor/energy/training.h"

struct recipe_flags {
    const char *method, *idle_watts;
    double penalty, epsilon;
    bool paper, plain, calls_only, clock_calls, intercept, no_intercept;
};

/* clang-format off */
#define RECIPE_FLAGS(flags)                                                                        \
    {"method", "NAME", "robust (default), nnls, ridge or svr", .text = &(flags).method},           \
    {"paper", NULL, "short for --plain --calls-only --method svr --idle-watts 0.7",                \
     .is_set = &(flags).paper},                                                                    \
    {"plain", NULL, "errors in joules, all rows alike, and no knees", .is_set = &(flags).plain},   \
    {"calls-only", NULL, "leave out CPU time, faults and context switches",                        \
     .is_set = &(flags).calls_only},                                                               \
    {"clock-calls", NULL, "also use clock and cache calls, which only 32-bit Arm makes",           \
     .is_set = &(flags).clock_calls},                                                              \
    {"intercept", NULL, "fit a fixed cost for each run", .is_set = &(flags).intercept},            \
    {"no-intercept", NULL, "do not (default)", .is_set = &(flags).no_intercept},                   \
    {"idle-watts", "WATTS", "take idle power as given; or fit (default)",                          \
     .text = &(flags).idle_watts},                                                                 \
    {"penalty", "NUMBER", "default: chosen by cross-validation", .number = &(flags).penalty},      \
    {"epsilon", "JOULES", "errors that svr ignores (default 0; with --paper 0.1)",                 \
     .number = &(flags).epsilon}
/* clang-format on */

/* What struct recipe_flags must hold before parsing. */
struct recipe_flags recipe_flags_unset(void);

/* Everything that training needs. */
struct training_input {
    struct energy_recipe recipe;
    struct energy_dataset dataset;
    struct energy_selection all;
};

/* Reads the NULL-terminated `paths`. Returns OPTIONS_GO_ON, or an exit status after saying what is
 * wrong. The input must be cleared either way. */
int training_input_load(struct training_input *input, const struct options *options,
                        const struct recipe_flags *flags, char *const *paths);

void training_input_clear(struct training_input *input);

/* Reads one table, and warns of columns that will be ignored. Returns NULL after saying why not. */
struct table *tables_read(const char *path);

#endif
