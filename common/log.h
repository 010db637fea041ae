/* One-line messages on standard error. Thread-safe; keeps errno and never raises SIGPIPE. */
#ifndef COMMON_LOG_H
#define COMMON_LOG_H

#include "common/macros.h"

#include <stdbool.h>

enum log_level {
    LOG_LEVEL_OFF,
    LOG_LEVEL_WARN,
    LOG_LEVEL_INFO,
    LOG_LEVEL_DEBUG
};

/* The names of the levels, in order, then NULL. */
extern const char *const log_level_names[];

/* `prefix` must last; the default is "eoffload". Call before any thread starts. */
void log_set_prefix(const char *prefix);

/* The default is LOG_LEVEL_WARN. */
void log_set_level(enum log_level level);

bool log_enabled(enum log_level level);

/* Control characters in the text become spaces, so a peer's words cannot forge a line. */
void log_write(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_warn(...) log_write(LOG_LEVEL_WARN, __VA_ARGS__)
#define log_info(...) log_write(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_write(LOG_LEVEL_DEBUG, __VA_ARGS__)

#endif
