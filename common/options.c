#include "common/options.h"

#include "common/text.h"

#include <stdarg.h>
#include <string.h>

#define MOST_FLAGS 64

int options_wrong_call(const struct options *options, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", options->command);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\nTry \"%s --help\".\n", options->command);
    va_end(arguments);
    return STATUS_WRONG_CALL;
}

static void print_flag(const struct flag *flag)
{
    int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
    width += printf("--%s %s", flag->name, flag->placeholder ? flag->placeholder : "");
    printf("%*s%s\n", MAX(30 - width, 1), "", flag->help);
}

static int print_help(const struct options *options)
{
    printf("Usage: %s [OPTION...]%s%s\n\n%s\n\nOptions:\n", options->command,
           options->operands ? " " : "", options->operands ? options->operands : "",
           options->description);
    for (const struct flag *flag = options->flags; flag && flag->name; flag++)
        print_flag(flag);
    print_flag(&(struct flag){"help", .help = "show this help", .letter = 'h'});
    print_flag(&(struct flag){"version", .help = "show the version"});
    return STATUS_DONE;
}

static const struct flag *find_flag(const struct options *options, const char *word)
{
    for (const struct flag *flag = options->flags; flag && flag->name; flag++) {
        if (word[1] == '-' ? strcmp(word + 2, flag->name) == 0
                           : word[1] == flag->letter && !word[2])
            return flag;
    }
    return NULL;
}

int options_reject_flag(const struct options *options, const char *word)
{
    const char *names[MOST_FLAGS + 1] = {"help", "version"};
    size_t count = 2;
    for (const struct flag *flag = options->flags; flag && flag->name && count < MOST_FLAGS; flag++)
        names[count++] = flag->name;
    const char *meant = text_suggest(names, word + strspn(word, "-"));
    if (meant)
        return options_wrong_call(options, "unknown option \"%s\"; did you mean --%s?", word,
                                  meant);
    return options_wrong_call(options, "unknown option \"%s\"", word);
}

static int store_value(const struct options *options, const struct flag *flag, const char *value)
{
    const char *expected = NULL;
    if (flag->text)
        *flag->text = value;
    else if (flag->count && text_parse_unsigned(value, flag->count) < 0)
        expected = "a whole number";
    else if (flag->bytes && text_parse_bytes(value, flag->bytes) < 0)
        expected = "a size such as 256M";
    else if (flag->number && text_parse_double(value, flag->number) < 0)
        expected = "a number";
    if (expected)
        return options_wrong_call(options, "--%s is \"%s\"; expected %s", flag->name, value,
                                  expected);
    return OPTIONS_GO_ON;
}

/* Consumes argv[*index], and the word after it if that is the flag's value. */
static int take_flag(const struct options *options, char **argv, int *index)
{
    const char *equals = strchr(argv[*index], '=');
    char word[128];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(argv[*index], "="), argv[*index]);
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        return print_help(options);
    if (strcmp(word, "--version") == 0) {
        printf("%.*s %s\n", (int)strcspn(options->command, " "), options->command,
               EOFFLOAD_VERSION);
        return STATUS_DONE;
    }
    const struct flag *flag = find_flag(options, word);
    if (!flag)
        return options_reject_flag(options, word);
    if (flag->is_set) {
        *flag->is_set = true;
        return equals ? options_wrong_call(options, "%s takes no value", word) : OPTIONS_GO_ON;
    }
    const char *value = equals ? equals + 1 : argv[++*index];
    if (!value)
        return options_wrong_call(options, "%s needs a value: %s", word, flag->placeholder);
    return store_value(options, flag, value);
}

int options_parse(const struct options *options, int *argc, char **argv)
{
    int operands = 0;
    bool flags_ended = false;
    for (int i = 1; i < *argc; i++) {
        if (flags_ended || argv[i][0] != '-' || !argv[i][1]) {
            argv[operands++] = argv[i];
            flags_ended |= options->runs_a_program;
        } else if (strcmp(argv[i], "--") == 0) {
            flags_ended = true;
        } else {
            int status = take_flag(options, argv, &i);
            if (status != OPTIONS_GO_ON)
                return status;
        }
    }
    argv[operands] = NULL;
    *argc = operands;
    if (operands < options->least_operands)
        return options_wrong_call(options, "expected %s", options->operands);
    if (options->most_operands >= 0 && operands > options->most_operands)
        return options_wrong_call(options, "unexpected \"%s\"", argv[options->most_operands]);
    return OPTIONS_GO_ON;
}
