#include "cli/pairing/user_config.h"

#include "common/file.h"
#include "common/inifile.h"
#include "common/settings.h"
#include "common/text.h"
#include "wire/address.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>

#define MOST_SERVERS 8

struct config {
    char *path;
    char *text;
    struct settings *settings; /* the general ones, of both files */
};

struct line_search {
    enum setting setting;
    int line; /* the last that sets it; 0 if none does */
};

static void close_config(struct config *config)
{
    free(config->path);
    free(config->text);
    settings_free(config->settings);
}

static int open_config(struct config *config, struct error *error)
{
    config->path = file_user_path(USER_CONFIG, SETTINGS_FILE);
    if (!config->path)
        return error_set(error, -ENOENT, "there is no home folder for the settings; set HOME");
    int result = settings_load_files("", &config->settings, error);
    if (result == 0 && access(config->path, F_OK) == 0)
        return access(config->path, W_OK) < 0
                   ? error_set(error, -errno, "cannot write %s: %m", config->path)
                   : file_read_text(config->path, MIB, &config->text, error);
    if (result == 0 && !(config->text = strdup("")))
        return error_set(error, -ENOMEM, "out of memory");
    return result;
}

int user_config_check(struct error *error)
{
    __attribute__((cleanup(close_config))) struct config config = {0};
    int result = open_config(&config, error);
    if (result < 0)
        return result;
    const char *folder = dirname(config.path);
    if (file_make_directories(folder, 0700) < 0 || access(folder, W_OK | X_OK) < 0)
        return error_set(error, -EACCES, "cannot write the settings in %s: %m", folder);
    return 0;
}

static int note_line(void *context, const struct inifile_pair *pair, UNUSED struct error *error)
{
    struct line_search *search = context;
    if (settings_is_general(pair->section) && settings_find(pair->name) == (int)search->setting)
        search->line = pair->line;
    return 0;
}

/* Where a comment, or else the line, ends the value. */
static size_t end_of_value(const char *line)
{
    size_t end = 0;
    for (size_t i = 0; line[i] && !strchr("\r\n", line[i]); i++) {
        if (i > end && strchr("#;", line[i]))
            break;
        if (!strchr(" \t", line[i]))
            end = i + 1;
    }
    return end;
}

/* The top of a file is in no program's section, so a new line goes there. */
static int set(struct config *config, enum setting setting, const char *name, const char *value)
{
    struct line_search search = {.setting = setting};
    AUTO_FREE char *parsed = strdup(config->text);
    AUTO_FREE char *counted = strdup(config->text);
    if (!parsed || !counted)
        return -ENOMEM;
    inifile_parse(config->path, parsed, note_line, &search, NULL);
    char *rest = counted;
    for (int line = 1; line < search.line; line++)
        text_next_line(&rest);
    const char *line = config->text + (rest - counted);
    const char *line_end = search.line ? "" : strstr(config->text, "\r\n") ? "\r\n" : "\n";
    char *text = text_format("%.*s%s = %s%s%s", (int)(line - config->text), config->text, name,
                             value, line_end, search.line ? line + end_of_value(line) : line);
    if (!text)
        return -ENOMEM;
    free(config->text);
    config->text = text;
    return 0;
}

static int list_server(struct config *config, const char *server, struct error *error)
{
    const char *listed = settings_get(config->settings, SETTING_SERVERS);
    AUTO_FREE char *copy = strdup(listed ? listed : "");
    size_t count = 0;
    for (char *rest = copy, *each; (each = strsep(&rest, SETTINGS_SEPARATORS));) {
        struct address address;
        char text[ADDRESS_LONGEST_TEXT];
        count += each[0] != '\0';
        if (address_parse(each, &address, NULL) == 0 &&
            strcasecmp(address_text(&address, text), server) == 0)
            return 0;
    }
    if (count >= MOST_SERVERS)
        return error_set(error, -E2BIG,
                         "the settings have %d servers, which is the most; take one "
                         "out of %s",
                         MOST_SERVERS, config->path);
    AUTO_FREE char *list = count ? text_format("%s, %s", listed, server) : strdup(server);
    if (!list || set(config, SETTING_SERVERS, "servers", list) < 0)
        return error_set(error, -ENOMEM, "out of memory");
    return 0;
}

int user_config_add_server(const char *server, struct key *key, struct error *error)
{
    __attribute__((cleanup(close_config))) struct config config = {0};
    int result = open_config(&config, error);
    if (result == 0)
        result = list_server(&config, server, error);
    if (result < 0)
        return result;
    AUTO_FREE char *key_file = file_user_path(USER_CONFIG, KEY_PAIRED_FILE);
    if (!key_file || (!settings_get(config.settings, SETTING_KEY_FILE) &&
                      set(&config, SETTING_KEY_FILE, "key_file", KEY_PAIRED_FILE) < 0))
        return error_set(error, -ENOMEM, "out of memory");

    key_name_after_server(key->name, server);
    result = key_file_change(key_file, key->name, key, error);
    if (result < 0)
        return result;
    result = file_write_atomic(config.path, config.text, strlen(config.text), 0666);
    if (result < 0)
        return error_set(error, result, "cannot write %s: %s", config.path, strerror(-result));
    return 0;
}
