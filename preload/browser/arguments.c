#include "preload/browser/arguments.h"

#include "common/text.h"
#include "preload/browser/chromium/devtools.h"

#include <string.h>

#define OUR_PIPE_FLAG "--eoffload-pipe"
#define BLINK_FLAG "--disable-blink-features"

/* A pipe would otherwise set navigator.webdriver, and sites would take the user for a robot. */
#define BLINK_FEATURE "AutomationControlled"

/* Both browsers take a flag with one dash or two. */
static const char *value_of(const char *word, const char *name)
{
    name++;
    size_t length = strlen(name);
    word += word[0] == '-' && word[1] == '-';
    if (strncmp(word, name, length) != 0)
        return NULL;
    if (word[length] == '=')
        return word + length + 1;
    return word[length] ? NULL : "";
}

static size_t count_flags(char *const *argv)
{
    size_t count = 1;
    while (argv[count] && strcmp(argv[count], "--") != 0)
        count++;
    return count;
}

const char *arguments_find(char *const *argv, const char *name)
{
    const char *value = NULL;
    for (size_t i = count_flags(argv); i-- > 1 && !value;)
        value = value_of(argv[i], name);
    return value;
}

bool arguments_have_users_pipe(char *const *argv)
{
    return arguments_find(argv, DEVTOOLS_FLAG) && !arguments_find(argv, OUR_PIPE_FLAG);
}

char **arguments_with_pipe(char *const *argv, bool wanted, int *argc)
{
    size_t flag_count = count_flags(argv);
    size_t total = flag_count;
    while (argv[total])
        total++;
    AUTO_FREE char **copy = calloc(total + 4, sizeof *copy);
    if (!copy)
        return NULL;
    bool strip_pipe = !arguments_have_users_pipe(argv);
    int count = 0;
    copy[count++] = argv[0];
    if (wanted) {
        const char *disabled = arguments_find(argv, BLINK_FLAG);
        disabled = disabled ? disabled : "";
        copy[count++] = DEVTOOLS_FLAG;
        copy[count++] = OUR_PIPE_FLAG;
        copy[count] =
            text_format(BLINK_FLAG "=%s%s%s", disabled, *disabled ? "," : "", BLINK_FEATURE);
        if (!copy[count++])
            return NULL;
    }
    for (size_t i = 1; i < total; i++) {
        bool is_pipe = value_of(argv[i], DEVTOOLS_FLAG) || value_of(argv[i], OUR_PIPE_FLAG);
        if (i >= flag_count ||
            !((is_pipe && strip_pipe) || (wanted && value_of(argv[i], BLINK_FLAG))))
            copy[count++] = argv[i];
    }
    *argc = count;
    return TAKE(copy);
}
