/* How Chromium and Firefox are known, and which of their parts draw the page. */
#ifndef PRELOAD_BROWSER_FAMILY_H
#define PRELOAD_BROWSER_FAMILY_H

#include "common/settings.h"

#include <stdbool.h>
#include <stddef.h>

enum family {
    FAMILY_CHROMIUM,
    FAMILY_FIREFOX,
    FAMILY_NONE
};

/* In order, then NULL. */
extern const char *const family_names[];

enum role {
    ROLE_NONE, /* the browser's own process, or a program that it has started for the user */
    ROLE_DRAWS,
    ROLE_HELPS,
    ROLE_FORKS /* a zygote, whose children would inherit whatever is done to it */
};

/* A guess from a program's name alone, which is never FAMILY_NONE. */
enum family family_of_name(const char *name);

/* Of the calling process. `find` looks up one of the program's symbols. */
enum family family_of_program(const char *name, bool (*find)(const char *symbol));

/* Reads the sections [browser], [chromium] or [firefox], and the program's own, as settings_load.
 */
int family_load_settings(enum family family, const char *program, struct settings **settings,
                         struct error *error);

/* Whether a process with these arguments was started by the browser, and if so whether it may
 * present frames, or fork one that does. Those that run pages never do. */
bool family_is_child(enum family family, char *const *argv);
bool family_presents_frames(enum family family, char *const *argv);

/* `line` is a process's command line, with spaces between the words. */
enum role family_process_role(enum family family, const char *line);

/* Whether a thread of this name, in the browser's own process, draws the page. */
bool family_thread_draws(enum family family, const char *name);

#endif
