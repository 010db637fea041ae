/*
 * Settings: the environment, then the user's config.ini, then /etc/eoffload/config.ini. In a file,
 * a section named after the program comes before the general keys. A command passes its flags on
 * through the environment. A relative key_file in a file is found beside that file.
 */
#ifndef COMMON_SETTINGS_H
#define COMMON_SETTINGS_H

#include "common/error.h"

#include <stdbool.h>
#include <stdint.h>

/* X(NAME): the variable EOFFLOAD_NAME, and the key `name` in a file. */
/* clang-format off */
#define SETTINGS_LIST(X) \
    X(LOG) \
    X(REPORT) \
    X(SERVERS) \
    X(KEY_FILE) \
    X(INSECURE) \
    X(TIMEOUT) \
    X(OUTAGE) \
    X(POLICY) \
    X(DEVICES) \
    X(OBJECTIVE) \
    X(POWER_PROFILE) \
    X(RECORD) \
    X(VERIFY) \
    X(JOURNAL_BYTES) \
    X(JOURNAL_SECONDS) \
    X(ENERGY_MODEL) \
    X(SYSFS) \
    X(FPS_MODEL) \
    X(BROWSER_POLICY) \
    X(GESTURE_LOG) \
    X(OPERATING_POINTS) \
    X(MIN_FPS)
/* clang-format on */

#define SETTINGS_FILE "config.ini"

/* Between the items of a list. */
#define SETTINGS_SEPARATORS ",; \t\r\n"

enum setting {
#define X(name) SETTING_##name,
    SETTINGS_LIST(X)
#undef X
    SETTING_COUNT
};

struct settings;

/*
 * Reads all sources for `program`, a name without its folder, and applies the log level.
 * Returns 0 or a negative errno. After a fault in a source, `*settings` still holds whatever could
 * be read; it is NULL only after -ENOMEM.
 */
int settings_load(const char *program, struct settings **settings, struct error *error);

/* As settings_load, for a program that answers to several sections. A later one wins; NULL ends
 * them. */
#define SETTINGS_MOST_SECTIONS 3
int settings_load_sections(const char *const *sections, struct settings **settings,
                           struct error *error);

/* As settings_load, but reads only the files. */
int settings_load_files(const char *program, struct settings **settings, struct error *error);

/* As settings_load, but reads only `text`, as if it were the file `path`. */
int settings_parse(const char *program, const char *path, const char *text,
                   struct settings **settings, struct error *error);

/* Returns -EINVAL if the environment has what looks like a slip for one of our variables. */
int settings_check_variables(struct error *error);

/* Logs that. It is no fault, since the variable may be somebody else's. */
void settings_warn_of_variables(void);

/* The programs that have a section in a file, from 0, and then NULL. One may come twice. */
const char *settings_program(const struct settings *settings, size_t index);

/* Accepts NULL. */
void settings_free(struct settings *settings);

/* Returns NULL where the setting is unset or empty. The text lasts as long as `settings`. */
const char *settings_get(const struct settings *settings, enum setting setting);

/* Whether its value comes from the environment. */
bool settings_is_variable(const struct settings *settings, enum setting setting);

/* For whoever edits a file: the setting that a name stands for, or a negative errno; and whether a
 * section is that of no program. */
int settings_find(const char *name);
bool settings_is_general(const char *section);

/* These leave `*value` as it is where the setting is unset, and return 0 or -EINVAL. */
int settings_get_bool(const struct settings *settings, enum setting setting, bool *value,
                      struct error *error);
int settings_get_bytes(const struct settings *settings, enum setting setting, uint64_t *value,
                       struct error *error);
int settings_get_number(const struct settings *settings, enum setting setting, double least,
                        double most, double *value, struct error *error);
int settings_get_choice(const struct settings *settings, enum setting setting,
                        const char *const *choices, int *value, struct error *error);

/* Says that the value, which it quotes with its origin, is not `expected`. Returns -EINVAL. */
int settings_reject(const struct settings *settings, enum setting setting, const char *expected,
                    struct error *error);

/* What libeoffload-core.so exports for the doctor. It reads the settings of `program` as a run
 * would, and contacts no server. Call it once, in a process that then exits. */
#define SETTINGS_CHECK_ENTRY "eoffload_check_settings"
typedef int settings_check_entry(const char *program, struct error *error);

#endif
