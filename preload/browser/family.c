#include "preload/browser/family.h"

#include "common/macros.h"
#include "preload/browser/arguments.h"

#include <string.h>

const char *const family_names[] = {"chromium", "firefox", NULL};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

enum family family_of_name(const char *name)
{
    return starts_with(name, "firefox") ? FAMILY_FIREFOX : FAMILY_CHROMIUM;
}

/* Mozilla's other programs, such as Firefox's crash reporter, have the same symbols. */
enum family family_of_program(const char *name, bool (*find)(const char *symbol))
{
    if (find("ChromeMain"))
        return FAMILY_CHROMIUM;
    return family_of_name(name) == FAMILY_FIREFOX && find("gMozCrashReason") ? FAMILY_FIREFOX
                                                                             : FAMILY_NONE;
}

int family_load_settings(enum family family, const char *program, struct settings **settings,
                         struct error *error)
{
    return settings_load_sections((const char *[]){"browser", family_names[family], program, NULL},
                                  settings, error);
}

bool family_is_child(enum family family, char *const *argv)
{
    return arguments_find(argv, family == FAMILY_CHROMIUM ? "--type" : "--contentproc");
}

bool family_presents_frames(enum family family, char *const *argv)
{
    if (family == FAMILY_FIREFOX) {
        while (argv[1])
            argv++;
        return strcmp(*argv, "gpu") == 0;
    }
    /* Renderers come from the other zygote. */
    const char *type = arguments_find(argv, "--type");
    return strcmp(type, "gpu-process") == 0 ||
           (strcmp(type, "zygote") == 0 && arguments_find(argv, "--no-zygote-sandbox"));
}

static enum role chromium_role(const char *line)
{
    const char *type = strstr(line, " --type=");
    if (!type)
        return ROLE_NONE;
    if (starts_with(type, " --type=zygote"))
        return ROLE_FORKS;
    return starts_with(type, " --type=renderer") ? ROLE_DRAWS : ROLE_HELPS;
}

/* Where Firefox has a GPU process, the threads that draw are in that. */
static enum role firefox_role(const char *line)
{
    if (!strstr(line, " -contentproc "))
        return ROLE_NONE;
    const char *type = strrchr(line, ' ') + 1;
    if (strcmp(type, "forkserver") == 0)
        return ROLE_FORKS;
    return strcmp(type, "tab") == 0 || strcmp(type, "gpu") == 0 ? ROLE_DRAWS : ROLE_HELPS;
}

enum role family_process_role(enum family family, const char *line)
{
    return family == FAMILY_CHROMIUM ? chromium_role(line) : firefox_role(line);
}

bool family_thread_draws(enum family family, const char *name)
{
    static const char *const starts[] = {"Compositor", "Renderer", "SwComposite", "WR"};
    for (size_t i = 0; family == FAMILY_FIREFOX && i < ARRAY_SIZE(starts); i++) {
        if (starts_with(name, starts[i]))
            return true;
    }
    return false;
}
