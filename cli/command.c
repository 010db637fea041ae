#include "cli/command.h"

#include "common/progress.h"
#include "common/text.h"

#include <stdarg.h>
#include <string.h>

#define MOST_COMMANDS 32

static _Thread_local char last_failure[2048];

static void print_help(FILE *stream, const char *group, const char *description,
                       const struct command *commands)
{
    fprintf(stream, "Usage: %s COMMAND [OPTION...]\n\n%s\n\nCommands:\n", group, description);
    for (; commands->name; commands++)
        fprintf(stream, "  %-11s %s\n", commands->name, commands->summary);
    fprintf(stream, "\n\"%s COMMAND --help\" says more.\n", group);
}

int command_dispatch(const char *group, const char *description, const struct command *commands,
                     int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr, group, description, commands);
        return STATUS_WRONG_CALL;
    }
    /* "help energy run" is "energy help run", and then "energy run --help". */
    if (argc > 2 && strcmp(argv[1], "help") == 0) {
        argv[1] = argv[2];
        argv[2] = argc > 3 ? "help" : "--help";
    }
    const char *word = argv[1];
    if (text_find_name((const char *const[]){"--help", "-h", "help", NULL}, word) >= 0) {
        print_help(stdout, group, description, commands);
        return STATUS_DONE;
    }
    if (strcmp(word, "--version") == 0) {
        puts("eoffload " EOFFLOAD_VERSION);
        return STATUS_DONE;
    }

    const char *names[MOST_COMMANDS + 1] = {0};
    for (size_t i = 0; i < MOST_COMMANDS && commands[i].name; i++) {
        if (strcmp(word, commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
        names[i] = commands[i].name;
    }
    const struct options options = {.command = group};
    if (word[0] == '-')
        return options_reject_flag(&options, word);
    const char *meant = text_suggest(names, word);
    if (meant)
        return options_wrong_call(&options, "unknown command \"%s\"; did you mean %s?", word,
                                  meant);
    return options_wrong_call(&options, "unknown command \"%s\"", word);
}

int command_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_failure, sizeof last_failure, format, arguments);
    va_end(arguments);
    progress_stop();
    fprintf(stderr, "eoffload: %s\n", text_make_printable(last_failure));
    return STATUS_FAILED;
}

const char *command_last_failure(void)
{
    return last_failure;
}

struct settings *command_accept_settings(int status, struct settings *settings,
                                         const struct error *error)
{
    if (status == 0) {
        static bool warned;
        if (!warned)
            settings_warn_of_variables();
        warned = true;
        return settings;
    }
    command_fail("%s", error->message);
    settings_free(settings);
    return NULL;
}

struct settings *command_load_settings(const char *program)
{
    struct settings *settings;
    struct error error;
    int status = settings_load(program, &settings, &error);
    return command_accept_settings(status, settings, &error);
}

int command_print_json(FILE *stream, json_t *value)
{
    AUTO_FREE char *line = json_dumps(value, JSON_REAL_PRECISION(10));
    json_decref(value);
    if (!line)
        return command_fail("out of memory while writing the result");
    fprintf(stream, "%s\n", line);
    return STATUS_DONE;
}
