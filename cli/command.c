#include "cli/command.h"

#include "common/text.h"

#include <stdarg.h>
#include <string.h>

#define MOST_COMMANDS 32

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
    fputs("eoffload: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return STATUS_FAILED;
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
