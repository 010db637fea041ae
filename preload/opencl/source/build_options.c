#include "preload/opencl/source/build_options.h"

#include "common/macros.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

#define SPACE " \t\r\n\v\f"

static const struct {
    const char *flag;
    enum build_option_kind kind;
} flags[] = {
    {"-I", BUILD_OPTION_FOLDER},
    {"--include-directory", BUILD_OPTION_FOLDER},
    {"-iquote", BUILD_OPTION_QUOTE_FOLDER},
    {"-isystem", BUILD_OPTION_SYSTEM_FOLDER},
    {"-idirafter", BUILD_OPTION_LAST_FOLDER},
    {"-include", BUILD_OPTION_INCLUDE},
    {"--include", BUILD_OPTION_INCLUDE},
    {"-imacros", BUILD_OPTION_INCLUDE},
    {"-D", BUILD_OPTION_DEFINE},
    {"-U", BUILD_OPTION_UNDEFINE},
};

static bool is_escape(const char *at)
{
    return at[0] == '\\' && at[1] && strchr("\"' ", at[1]);
}

/* A quote with no partner, as in /home/o'neil, is an ordinary character. */
static const char *closing_quote(const char *at)
{
    if (*at != '"' && *at != '\'')
        return NULL;
    for (const char *end = at + 1; *end; end += is_escape(end) ? 2 : 1) {
        if (*end == *at)
            return *at == '"' || !end[1] || strchr(SPACE, end[1]) ? end : NULL;
    }
    return NULL;
}

static const char *past_word(const char *at)
{
    while (*at && !strchr(SPACE, *at)) {
        const char *closing = closing_quote(at);
        at = closing ? closing + 1 : at + (is_escape(at) ? 2 : 1);
    }
    return at;
}

/* Leaves room for as_definition. */
static char *unescape(const char *at, const char *end, bool keep_quotes, struct arena *arena)
{
    char *value = arena_allocate(arena, (size_t)(end - at) + sizeof " 1");
    const char *closing = NULL;
    for (char *to = value; to && at < end; at++) {
        if (is_escape(at))
            *to++ = *++at;
        else if (at == closing)
            closing = NULL;
        else if (closing || keep_quotes || !(closing = closing_quote(at)))
            *to++ = *at;
    }
    return value;
}

static void as_definition(char *value)
{
    char *equals = strchr(value, '=');
    if (equals)
        *equals = ' ';
    else
        memcpy(value + strlen(value), " 1", sizeof " 1");
}

/* Fills in `option` from the word at `start`, and returns where the option ends, or NULL. */
static const char *parse_option(const char *start, struct arena *arena, struct build_option *option)
{
    const char *end = past_word(start), *word = start + (closing_quote(start) ? 1 : 0);
    size_t index = 0;
    while (index < ARRAY_SIZE(flags) &&
           strncmp(word, flags[index].flag, strlen(flags[index].flag)) != 0)
        index++;
    option->kind = BUILD_OPTION_OTHER;
    if (index == ARRAY_SIZE(flags))
        return end;

    option->kind = flags[index].kind;
    option->flag = flags[index].flag;
    const char *value = word + strlen(option->flag);
    const char *value_end = word == start ? end : closing_quote(start);
    if (option->flag[1] == '-' && *value == '=') {
        value++;
    } else if (value == value_end) {
        value = end + strspn(end, SPACE);
        value_end = end = past_word(value);
    }
    option->value = unescape(value, value_end, false, arena);
    option->quoted_value = unescape(value, value_end, true, arena);
    if (!option->value || !option->quoted_value)
        return NULL;
    if (option->kind == BUILD_OPTION_DEFINE) {
        as_definition(option->value);
        as_definition(option->quoted_value);
    }
    return end;
}

int build_options_parse(const char *text, struct arena *arena, struct build_option **first)
{
    *first = NULL;
    while (text && *(text += strspn(text, SPACE))) {
        struct build_option *option = arena_allocate(arena, sizeof *option);
        const char *end = option ? parse_option(text, arena, option) : NULL;
        if (!end || !(option->written = arena_copy(arena, text, (size_t)(end - text))))
            return -ENOMEM;
        *first = option;
        first = &option->next;
        text = end;
    }
    return 0;
}

char *build_options_without_folders(const struct build_option *first)
{
    size_t size = 1;
    for (const struct build_option *option = first; option; option = option->next)
        size += strlen(option->written) + 1;
    char *text = calloc(1, size), *end = text;
    for (const struct build_option *option = first; text && option; option = option->next) {
        if (option->kind > BUILD_OPTION_LAST_FOLDER)
            end = stpcpy(stpcpy(end, end == text ? "" : " "), option->written);
    }
    return text;
}
