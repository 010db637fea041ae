#include "cli/doctor/findings.h"

#include "common/json.h"
#include "common/progress.h"
#include "common/text.h"

#include <stdarg.h>
#include <string.h>

static const struct {
    const char *key, *colour;
} verdicts[] = {{"ok", "\033[32m"}, {"note", "\033[33m"}, {"failed", "\033[1;31m"}};

static bool uses_colour(void)
{
    const char *refused = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(refused && *refused) && terminal &&
           strcmp(terminal, "dumb") != 0;
}

void findings_add(struct findings *findings, const char *check, enum verdict verdict,
                  const char *remedy, const char *format, ...)
{
    char detail[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    progress_stop();
    findings->failed |= verdict == VERDICT_FAILED;
    if (findings->list) {
        json_array_append_new(findings->list, json_pack("{ss ss so ss?}", "check", check, "status",
                                                        verdicts[verdict].key, "detail",
                                                        json_text(detail), "remedy", remedy));
        return;
    }
    AUTO_FREE char *shown = text_printable(detail);
    bool colour = uses_colour();
    printf("%s%-6s%s %-9s %s\n", colour ? verdicts[verdict].colour : "", verdicts[verdict].key,
           colour ? "\033[0m" : "", check, shown ? shown : "");
    if (remedy)
        printf("%16s Remedy: %s\n", "", remedy);
    fflush(stdout);
}
