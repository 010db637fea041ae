#include "common/settings.h"

#include "common/file.h"
#include "common/log.h"
#include "common/text.h"

#include <errno.h>
#include <ini.h>
#include <string.h>

#define SYSTEM_FILE "/etc/eoffload/config.ini"
#define FILE_LIMIT MIB
#define LINE_LIMIT 4096
#define FORMAT_VERSION "1"
#define VARIABLE_PREFIX "EOFFLOAD_"

static const char *const variables[] = {
#define X(name) VARIABLE_PREFIX #name,
    SETTINGS_LIST(X)
#undef X
        NULL};

static const char *const keys[] = {
#define X(name) #name,
    SETTINGS_LIST(X)
#undef X
        NULL};

struct value {
    char *text;
    char *origin; /* for messages: a variable, or a file, line and key */
    int rank;     /* a value replaces one of the same or a lower rank */
};

struct settings {
    struct value values[SETTING_COUNT];
};

enum {
    RANK_SYSTEM_FILE = 0,
    RANK_USER_FILE = 2,
    RANK_ENVIRONMENT = 4,
    RANK_PROGRAM_BONUS = 1
};

/* One load, which goes on after a fault and reports the first. */
struct reader {
    struct settings *settings;
    const char *program;
    const char *path;
    const char *rest;
    int line;
    int rank;
    int result;
    struct error *error;
};

#define reader_fail(reader, code, ...)                                        \
    do {                                                                      \
        if ((reader)->result == 0)                                            \
            (reader)->result = error_set((reader)->error, code, __VA_ARGS__); \
    } while (0)

/* Takes over `text` and `origin`. */
static void store(struct reader *reader, int setting, int rank, char *text, char *origin)
{
    struct value offered = {text, origin, rank};
    struct value *value = &reader->settings->values[setting];
    if (!text || !origin) {
        reader_fail(reader, -ENOMEM, "out of memory while reading the settings");
    } else if (rank >= value->rank) {
        struct value replaced = *value;
        *value = offered;
        offered = replaced;
    }
    free(offered.text);
    free(offered.origin);
}

/* A file's value as a shell user would expect it: quotes come off, and ~/ is the home folder. */
static char *expand(const char *text)
{
    size_t length = strlen(text);
    if (length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]) {
        text++;
        length -= 2;
    }
    const char *home = secure_getenv("HOME");
    if (home && strncmp(text, "~/", 2) == 0)
        return text_format("%s%.*s", home, (int)length - 1, text + 1);
    return strndup(text, length);
}

static bool is_general(const char *section)
{
    static const char *const names[] = {"", "eoffload", "default", "general", NULL};
    return text_find_name(names, section) >= 0;
}

static int take_pair(void *argument, const char *section, const char *name, const char *text)
{
    struct reader *reader = argument;
    if (text_same_name(name, "format")) {
        if (strcmp(text, FORMAT_VERSION) != 0)
            reader_fail(reader, -EINVAL,
                        "%s:%d: format \"%s\" is not " FORMAT_VERSION "; upgrade eoffload",
                        reader->path, reader->line, text);
        return 1;
    }
    int setting = MAX(text_find_name(keys, name), text_find_name(variables, name));
    if (setting < 0) {
        const char *meant = text_suggest(keys, name);
        reader_fail(reader, -EINVAL, "%s:%d: unknown setting \"%s\"; %s%s%s", reader->path,
                    reader->line, name, meant ? "did you mean " : "remove it", meant ? meant : "",
                    meant ? "?" : "");
        return 1;
    }
    AUTO_FREE char *padded = strdup(section);
    const char *title = padded ? text_trim(padded) : section;
    if (is_general(title) || text_same_name(title, reader->program))
        store(reader, setting, reader->rank + (is_general(title) ? 0 : RANK_PROGRAM_BONUS),
              expand(text), text_format("%s:%d: %s", reader->path, reader->line, name));
    return 1;
}

/* Feeds inih a line, whichever way it ends, without the indent that inih takes for a continuation.
 */
static char *next_line(char *line, int size, void *argument)
{
    struct reader *reader = argument;
    if (!*reader->rest)
        return NULL;
    const char *start = reader->rest + strspn(reader->rest, " \t");
    size_t length = strcspn(start, "\r\n");
    reader->rest = start + length;
    reader->rest += *reader->rest == '\r';
    reader->rest += *reader->rest == '\n';
    reader->line++;
    if (length + 2 > (size_t)size) {
        reader_fail(reader, -EINVAL, "%s:%d: the line is longer than %d bytes", reader->path,
                    reader->line, size - 2);
        length = 0;
    }
    snprintf(line, (size_t)size, "%.*s", (int)length, start);
    return line;
}

static void read_text(struct reader *reader, const char *path, const char *text, int rank)
{
    /* Options of Debian's inih. It is linked statically, so they are ours alone. */
    ini_max_line = LINE_LIMIT + 2;
    ini_inline_comment_prefixes = ";#";

    reader->path = path;
    reader->rest = text;
    reader->line = 0;
    reader->rank = rank;
    int bad_line = ini_parse_stream(next_line, reader, take_pair, reader);
    if (bad_line != 0)
        reader_fail(reader, -EINVAL, "%s:%d: expected \"name = value\" or \"[program]\"", path,
                    bad_line);
}

static void read_file(struct reader *reader, const char *path, int rank)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    int result = file_read(path, FILE_LIMIT, &text, &size);
    if (result == -ENOENT || result == -ENOTDIR)
        return;
    if (result == 0)
        result = text_to_utf8(&text, &size);
    if (result == -EILSEQ)
        reader_fail(reader, result, "\"%s\" is not a text file; save it as UTF-8", path);
    else if (result < 0)
        reader_fail(reader, result, "cannot read \"%s\": %s", path, strerror(-result));
    else
        read_text(reader, path, text, rank);
}

static void read_environment(struct reader *reader)
{
    for (int setting = 0; setting < SETTING_COUNT; setting++) {
        const char *text = secure_getenv(variables[setting]);
        if (text)
            store(reader, setting, RANK_ENVIRONMENT, strdup(text), strdup(variables[setting]));
    }
}

static int reader_start(struct reader *reader, const char *program, struct settings **settings,
                        struct error *error)
{
    *settings = calloc(1, sizeof **settings);
    *reader = (struct reader){.settings = *settings, .program = program, .error = error};
    return *settings ? 0 : error_set(error, -ENOMEM, "out of memory while reading the settings");
}

int settings_load(const char *program, struct settings **settings, struct error *error)
{
    struct reader reader;
    if (reader_start(&reader, program, settings, error) < 0)
        return -ENOMEM;
    read_file(&reader, SYSTEM_FILE, RANK_SYSTEM_FILE);
    AUTO_FREE char *user_file = file_user_path(USER_CONFIG, "config.ini");
    if (user_file)
        read_file(&reader, user_file, RANK_USER_FILE);
    read_environment(&reader);

    int level = LOG_LEVEL_WARN;
    int result = settings_get_choice(*settings, SETTING_LOG, log_level_names, &level,
                                     reader.result < 0 ? NULL : error);
    log_set_level((enum log_level)level);
    return reader.result < 0 ? reader.result : result;
}

int settings_parse(const char *program, const char *path, const char *text,
                   struct settings **settings, struct error *error)
{
    struct reader reader;
    if (reader_start(&reader, program, settings, error) < 0)
        return -ENOMEM;
    read_text(&reader, path, text, RANK_USER_FILE);
    return reader.result;
}

void settings_free(struct settings *settings)
{
    if (!settings)
        return;
    for (int setting = 0; setting < SETTING_COUNT; setting++) {
        free(settings->values[setting].text);
        free(settings->values[setting].origin);
    }
    free(settings);
}

const char *settings_get(const struct settings *settings, enum setting setting)
{
    const char *text = settings->values[setting].text;
    return text && *text ? text : NULL;
}

int settings_reject(const struct settings *settings, enum setting setting, const char *expected,
                    struct error *error)
{
    const struct value *value = &settings->values[setting];
    return error_set(error, -EINVAL, "%s is \"%.200s\"; expected %s", value->origin, value->text,
                     expected);
}

int settings_get_bool(const struct settings *settings, enum setting setting, bool *value,
                      struct error *error)
{
    const char *text = settings_get(settings, setting);
    if (text && text_parse_bool(text, value) < 0)
        return settings_reject(settings, setting, "1 or 0", error);
    return 0;
}

int settings_get_bytes(const struct settings *settings, enum setting setting, uint64_t *value,
                       struct error *error)
{
    const char *text = settings_get(settings, setting);
    uint64_t parsed = *value;
    if (text && text_parse_bytes(text, &parsed) < 0)
        return settings_reject(settings, setting, "a size such as 256M", error);
    *value = parsed;
    return 0;
}

int settings_get_number(const struct settings *settings, enum setting setting, double least,
                        double most, double *value, struct error *error)
{
    const char *text = settings_get(settings, setting);
    double parsed = *value;
    if (text && (text_parse_double(text, &parsed) < 0 || parsed < least || parsed > most)) {
        AUTO_FREE char *expected = text_format("a number from %g to %g", least, most);
        return settings_reject(settings, setting, expected ? expected : "a number", error);
    }
    *value = parsed;
    return 0;
}

int settings_get_choice(const struct settings *settings, enum setting setting,
                        const char *const *choices, int *value, struct error *error)
{
    const char *text = settings_get(settings, setting);
    int index = text ? text_find_name(choices, text) : *value;
    if (!text || index >= 0) {
        *value = index;
        return 0;
    }
    char expected[256] = "";
    for (size_t i = 0; choices[i]; i++) {
        size_t used = strlen(expected);
        const char *separator = choices[i + 1] ? ", " : " or ";
        snprintf(expected + used, sizeof expected - used, "%s%s", i ? separator : "", choices[i]);
    }
    return settings_reject(settings, setting, expected, error);
}
