#include "cli/browser/silence.h"

#include "cli/child.h"
#include "preload/browser/milestones.h"

#include <signal.h>
#include <string.h>

#define MOST_SCRIPT_BYTES (64 * KIB)

/* Both are started through a link to their launcher, or a script that calls it. */
static const char *find_packaging(const char *program)
{
    AUTO_FREE char *path = child_find_program(program);
    AUTO_FREE char *target = path ? realpath(path, NULL) : NULL;
    if (!target)
        return NULL;
    AUTO_FREE char *text = NULL;
    bool is_script = file_read(target, MOST_SCRIPT_BYTES, &text, NULL) == 0 && text[0] == '#';
    if (strcmp(basename(target), "snap") == 0 || strstr(path, "/snap/") ||
        (is_script && (strstr(text, "/snap/") || strstr(text, "snap run"))))
        return "snap";
    if (strcmp(basename(target), "flatpak") == 0 || (is_script && strstr(text, "flatpak run")))
        return "Flatpak";
    return NULL;
}

static void explain_stranger(const char *program)
{
    const char *packaging = find_packaging(program);
    if (packaging)
        fprintf(stderr,
                "browser: \"%s\" is a %s, whose sandbox drops LD_PRELOAD, so it ran as usual; "
                "install the browser as an ordinary package\n",
                program, packaging);
    else
        fprintf(stderr,
                "browser: \"%s\" is not a supported browser, so it ran as usual; "
                "use Chromium or Firefox\n",
                program);
}

void browser_explain_silence(const char *program, const char *milestones, int status)
{
    int signal_number = status - 128;
    if (!strchr(milestones, MILESTONE_KNOWN))
        explain_stranger(program);
    else if (signal_number > 0 && signal_number < NSIG)
        fprintf(stderr,
                "browser: it was killed by signal %d (%s), and left no report; the machine has "
                "been put back\n",
                signal_number, strsignal(signal_number));
    else if (status != 0)
        fprintf(stderr, "browser: it failed with status %d, and left no report\n", status);
    else if (strchr(milestones, MILESTONE_FOLLOWED))
        fputs("browser: it handed over to one that was already running, which is steered only if "
              "it was started this way too; close that one first\n",
              stderr);
}
