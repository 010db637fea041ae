#include "common/settings.h"

#include "common/array.h"
#include "common/file.h"
#include "common/inifile.h"
#include "common/log.h"
#include "common/text.h"

#include <errno.h>
#include <string.h>

#define SYSTEM_FILE "/etc/eoffload/" SETTINGS_FILE
#define FILE_LIMIT MIB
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
    char **programs;
    size_t program_count, program_capacity;
};

enum {
    RANK_SYSTEM_FILE = 0,
    RANK_USER_FILE = 1 + SETTINGS_MOST_SECTIONS,
    RANK_ENVIRONMENT = 2 * RANK_USER_FILE
};

struct reader {
    struct settings *settings;
    const char *const *sections;
    int rank; /* of the file being read */
    struct first_fault fault;
};

static int lack_memory(struct error *error)
{
    return error_set(error, -ENOMEM, "out of memory while reading the settings");
}

/* Takes over the offer's texts. */
static int store(struct value *value, struct value offered, struct error *error)
{
    int result = offered.text && offered.origin ? 0 : lack_memory(error);
    if (result == 0 && offered.rank >= value->rank) {
        struct value replaced = *value;
        *value = offered;
        offered = replaced;
    }
    free(offered.text);
    free(offered.origin);
    return result;
}

static char *expand(const struct inifile_pair *pair, int setting)
{
    const char *text = pair->value, *home = secure_getenv("HOME");
    if (home && strncmp(text, "~/", 2) == 0)
        return text_format("%s%s", home, text + 1);
    if (setting == SETTING_KEY_FILE && text[0] && text[0] != '/')
        return text_format("%.*s%s", (int)(basename(pair->path) - pair->path), pair->path, text);
    return strdup(text);
}

int settings_find(const char *name)
{
    return MAX(text_find_name(keys, name), text_find_name(variables, name));
}

bool settings_is_general(const char *section)
{
    static const char *const general[] = {"", "eoffload", "default", "general", NULL};
    return text_find_name(general, section) >= 0;
}

/* Only a run of pairs is listed once, which keeps a long file quick to read. */
static int list_program(struct settings *settings, const char *name, struct error *error)
{
    size_t count = settings->program_count;
    if (count > 0 && text_same_name(settings->programs[count - 1], name))
        return 0;
    if (ARRAY_RESERVE(settings->programs, settings->program_capacity, count + 1) < 0 ||
        !(settings->programs[count] = strdup(name)))
        return lack_memory(error);
    settings->program_count++;
    return 0;
}

static int reject_name(const struct inifile_pair *pair, struct error *error)
{
    bool has_prefix = strncasecmp(pair->name, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) == 0;
    const char *meant = text_suggest(has_prefix ? variables : keys, pair->name);
    return error_set(error, -EINVAL, "%s:%d: unknown setting \"%s\"; %s%s%s", pair->path,
                     pair->line, pair->name, meant ? "did you mean " : "remove it",
                     meant ? meant : "", meant ? "?" : "");
}

static int take_pair(void *context, const struct inifile_pair *pair, struct error *error)
{
    struct reader *reader = context;
    int setting = settings_find(pair->name);
    if (setting < 0)
        return reject_name(pair, error);

    int rank = reader->rank;
    if (!settings_is_general(pair->section)) {
        const char *program = basename(pair->section);
        int result = list_program(reader->settings, program, error);
        int place = text_find_name(reader->sections, program);
        if (result < 0 || place < 0)
            return result;
        rank += 1 + place;
    }
    char *origin = text_format("%s:%d: %s", pair->path, pair->line, pair->name);
    return store(&reader->settings->values[setting],
                 (struct value){expand(pair, setting), origin, rank}, error);
}

static void read_file(struct reader *reader, const char *path, int rank)
{
    AUTO_FREE char *text = NULL;
    int result = file_read_text(path, FILE_LIMIT, &text, reader->fault.error);
    reader->rank = rank;
    if (result == 0)
        result = inifile_parse(path, text, take_pair, reader, reader->fault.error);
    /* A folder that we may not enter, such as another user's home under sudo, holds no settings of
     * ours. A file that is there and cannot be read is a fault. */
    bool is_absent =
        result == -ENOENT || result == -ENOTDIR || (result == -EACCES && access(path, F_OK) < 0);
    first_fault_note(&reader->fault, is_absent ? 0 : result);
}

static void read_environment(struct reader *reader)
{
    for (int setting = 0; setting < SETTING_COUNT; setting++) {
        const char *name = variables[setting], *text = secure_getenv(name);
        if (text)
            first_fault_note(&reader->fault,
                             store(&reader->settings->values[setting],
                                   (struct value){strdup(text), strdup(name), RANK_ENVIRONMENT},
                                   reader->fault.error));
    }
}

static int load_files(const char *const *sections, struct settings **settings, struct error *error)
{
    if (!(*settings = calloc(1, sizeof **settings)))
        return lack_memory(error);
    struct reader reader = {.settings = *settings, .sections = sections, .fault.error = error};
    read_file(&reader, SYSTEM_FILE, RANK_SYSTEM_FILE);
    AUTO_FREE char *user_file = file_user_path(USER_CONFIG, SETTINGS_FILE);
    if (user_file)
        read_file(&reader, user_file, RANK_USER_FILE);
    return reader.fault.result;
}

int settings_load_files(const char *program, struct settings **settings, struct error *error)
{
    return load_files((const char *[]){program, NULL}, settings, error);
}

int settings_load(const char *program, struct settings **settings, struct error *error)
{
    return settings_load_sections((const char *[]){program, NULL}, settings, error);
}

int settings_load_sections(const char *const *sections, struct settings **settings,
                           struct error *error)
{
    struct reader reader = {.fault.error = error};
    first_fault_note(&reader.fault, load_files(sections, settings, error));
    if (!(reader.settings = *settings))
        return reader.fault.result;
    read_environment(&reader);

    int level = LOG_LEVEL_WARN;
    first_fault_note(&reader.fault, settings_get_choice(*settings, SETTING_LOG, log_level_names,
                                                        &level, reader.fault.error));
    log_set_level((enum log_level)level);
    return reader.fault.result;
}

int settings_parse(const char *program, const char *path, const char *text,
                   struct settings **settings, struct error *error)
{
    AUTO_FREE char *copy = strdup(text);
    if (!(*settings = copy ? calloc(1, sizeof **settings) : NULL))
        return lack_memory(error);
    struct reader reader = {
        .settings = *settings, .sections = (const char *[]){program, NULL}, .rank = RANK_USER_FILE};
    return inifile_parse(path, copy, take_pair, &reader, error);
}

int settings_check_variables(struct error *error)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncasecmp(*entry, "EO", 2) != 0)
            continue;
        char name[48];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        /* Where the right one is set too, this is a variable of the user's own. */
        const char *meant = text_suggest(variables, name);
        if (meant && !getenv(meant))
            return error_set(error, -EINVAL, "%s is not a setting; did you mean %s?", name, meant);
    }
    return 0;
}

void settings_warn_of_variables(void)
{
    struct error error;
    if (settings_check_variables(&error) < 0)
        log_warn("%s", error.message);
}

const char *settings_program(const struct settings *settings, size_t index)
{
    return index < settings->program_count ? settings->programs[index] : NULL;
}

void settings_free(struct settings *settings)
{
    if (!settings)
        return;
    for (int setting = 0; setting < SETTING_COUNT; setting++) {
        free(settings->values[setting].text);
        free(settings->values[setting].origin);
    }
    for (size_t i = 0; i < settings->program_count; i++)
        free(settings->programs[i]);
    free(settings->programs);
    free(settings);
}

const char *settings_get(const struct settings *settings, enum setting setting)
{
    const char *text = settings->values[setting].text;
    return text && *text ? text : NULL;
}

bool settings_is_variable(const struct settings *settings, enum setting setting)
{
    return settings->values[setting].rank == RANK_ENVIRONMENT;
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
