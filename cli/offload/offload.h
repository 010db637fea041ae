/* The subcommands of `eoffload offload`, and the recordings that both read. */
#ifndef CLI_OFFLOAD_OFFLOAD_H
#define CLI_OFFLOAD_OFFLOAD_H

#include "predictor/offload/evaluation/cases.h"

struct recorded_cases {
    struct recording recording;
    struct offload_case *items;
    size_t count;
};

/* Reads the NULL-terminated `paths`. Returns an exit status, after saying what failed. The cases
 * are to be released either way. */
int recorded_cases_read(char *const *paths, struct recorded_cases *cases);

void recorded_cases_release(struct recorded_cases *cases);

int offload_eval_main(int argc, char **argv);
int offload_export_main(int argc, char **argv);

#endif
