#include "common/log.h"

#include "common/file.h"
#include "common/progress.h"
#include "common/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>

const char *const log_level_names[] = {"off", "warn", "info", "debug", NULL};

static const char *line_prefix = "eoffload";
static _Atomic enum log_level threshold = LOG_LEVEL_WARN;

void log_set_prefix(const char *prefix)
{
    line_prefix = prefix;
}

void log_set_level(enum log_level level)
{
    threshold = level;
}

bool log_enabled(enum log_level level)
{
    return level <= atomic_load_explicit(&threshold, memory_order_relaxed);
}

void log_write(enum log_level level, const char *format, ...)
{
    if (!log_enabled(level))
        return;
    int saved_errno = errno;
    char line[1024];
    size_t length = (size_t)snprintf(line, sizeof line, "%.64s: ", line_prefix);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);

    length = strlen(text_make_printable(line));
    line[length++] = '\n';
    progress_hide();
    file_write_all(STDERR_FILENO, line, length);
    errno = saved_errno;
}
