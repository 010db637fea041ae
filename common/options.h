/* Command-line flags for all our programs. One table gives both the parser and --help. */
#ifndef COMMON_OPTIONS_H
#define COMMON_OPTIONS_H

#include "common/macros.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_WRONG_CALL = 2,
    OPTIONS_GO_ON = -1
};

/* Exactly one destination is set. It is left as it is when the flag is absent. */
struct flag {
    const char *name;        /* without the dashes */
    const char *placeholder; /* for the help: "FILE"; NULL for a switch */
    const char *help;
    bool *is_set;
    const char **text;
    uint64_t *count;
    uint64_t *bytes;
    double *number;
    char letter; /* an optional short form */
};

struct options {
    const char *command;      /* "eoffload energy run" */
    const char *operands;     /* for the help: "-- COMMAND [ARGUMENT...]" */
    const char *description;  /* may have several lines; no final newline */
    const struct flag *flags; /* ends with {0}; may be NULL */
    int least_operands;
    int most_operands;   /* -1 for any number */
    bool runs_a_program; /* the first operand ends our flags, as "--" always does */
};

/*
 * Parses argv[1...], adding --help and --version. Returns OPTIONS_GO_ON with `*argc` the number of
 * operands, which are then argv[0...] followed by NULL. Otherwise it has printed help or an error,
 * and returns the exit status.
 */
int options_parse(const struct options *options, int *argc, char **argv);

/* Prints the message and a pointer to --help. Returns STATUS_WRONG_CALL. */
int options_wrong_call(const struct options *options, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same for a flag that is not in the table, with a suggestion. */
int options_reject_flag(const struct options *options, const char *word);

#endif
