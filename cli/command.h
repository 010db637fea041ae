/* Subcommands, and the table that dispatches to them and lists them. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "common/options.h"
#include "common/settings.h"

#include <jansson.h>

struct command {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv); /* argv[0] is the name; returns the exit status */
};

/* Runs the one of `commands`, which end with {0}, that argv[1] names. `group` is what the user has
 * typed so far, such as "eoffload energy". Returns the exit status. */
int command_dispatch(const char *group, const char *description, const struct command *commands,
                     int argc, char **argv);

/* Prints "eoffload: " and the message, whatever the log level. Returns STATUS_FAILED. */
int command_fail(const char *format, ...) PRINTF_LIKE(1, 2);

/* The message that command_fail last printed. */
const char *command_last_failure(void);

/* Returns the settings of `program`, or NULL after saying why not. */
struct settings *command_load_settings(const char *program);

/* The same, for settings that another function has loaded, with `status`. It takes them over. */
struct settings *command_accept_settings(int status, struct settings *settings,
                                         const struct error *error);

/* Prints `value` as one line and releases it; NULL means out of memory. Returns the exit status. */
int command_print_json(FILE *stream, json_t *value);

#endif
