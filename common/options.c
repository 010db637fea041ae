#include "common/options.h"

#include "common/numeral.h"
#include "common/text.h"

#include <getopt.h>
#include <stdarg.h>
#include <string.h>

#define MOST_FLAGS 64

/* What getopt_long returns. A flag's code is CODE_FIRST_FLAG plus its index, or its letter. */
enum {
    CODE_OPERAND = 1,
    CODE_HELP = 'h',
    CODE_VERSION = 256,
    CODE_FIRST_FLAG
};

struct getopt_tables {
    struct option names[MOST_FLAGS + 3];
    char letters[2 * MOST_FLAGS + 4];
};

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
    if (flag->is_set)
        *flag->is_set = true;
    else if (flag->text)
        *flag->text = value;
    else if (flag->count && text_parse_unsigned(value, flag->count) < 0)
        expected = "a whole number";
    else if (flag->bytes && text_parse_bytes(value, flag->bytes) < 0)
        expected = "a size such as 256M";
    else if (flag->number && numeral_parse_flag(value, flag->number) < 0)
        expected = "a number such as 1.5 or 1500";
    if (expected)
        return options_wrong_call(options, "--%s is \"%s\"; expected %s", flag->name, value,
                                  expected);
    return OPTIONS_GO_ON;
}

static int code_of(const struct options *options, const struct flag *flag)
{
    return flag->letter ? flag->letter : CODE_FIRST_FLAG + (int)(flag - options->flags);
}

static void fill_tables(const struct options *options, struct getopt_tables *tables)
{
    struct option *name = tables->names;
    *name++ = (struct option){"help", no_argument, NULL, CODE_HELP};
    *name++ = (struct option){"version", no_argument, NULL, CODE_VERSION};
    /* With "+" the first operand ends the flags; with "-" operands come back in their turn. */
    char *letter = stpcpy(tables->letters, options->runs_a_program ? "+:h" : "-:h");
    for (size_t i = 0; options->flags && options->flags[i].name && i < MOST_FLAGS; i++) {
        const struct flag *flag = &options->flags[i];
        *name++ = (struct option){flag->name, flag->is_set ? no_argument : required_argument, NULL,
                                  code_of(options, flag)};
        if (flag->letter)
            letter += sprintf(letter, "%c%s", flag->letter, flag->is_set ? "" : ":");
    }
}

/* `typed` is the argument in which getopt_long found `code`. */
static int take_flag(const struct options *options, int code, const char *typed)
{
    if (code == CODE_HELP)
        return print_help(options);
    if (code == CODE_VERSION) {
        printf("%.*s %s\n", (int)strcspn(options->command, " "), options->command,
               EOFFLOAD_VERSION);
        return STATUS_DONE;
    }
    char word[128];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(typed, "="), typed);
    bool is_fault = code == '?' || code == ':';
    const struct flag *flag = options->flags;
    while (flag && flag->name && code_of(options, flag) != (is_fault ? optopt : code))
        flag++;
    if (!flag || !flag->name)
        return options_reject_flag(options, word);
    if (code == '?')
        return options_wrong_call(options, "%s takes no value", word);
    if (code == ':')
        return options_wrong_call(options, "%s needs a value: %s", word, flag->placeholder);
    /* -o=FILE would otherwise name a file that starts with "=". */
    return store_value(options, flag, optarg == typed + 2 && *optarg == '=' ? optarg + 1 : optarg);
}

int options_parse(const struct options *options, int *argc, char **argv)
{
    struct getopt_tables tables = {0};
    fill_tables(options, &tables);
    int operands = 0;
    optind = 0;
    for (int at = 1, code;
         (code = getopt_long(*argc, argv, tables.letters, tables.names, NULL)) >= 0; at = optind) {
        int status = OPTIONS_GO_ON;
        if (code == CODE_OPERAND)
            argv[operands++] = optarg;
        else
            status = take_flag(options, code, argv[at]);
        if (status != OPTIONS_GO_ON)
            return status;
    }
    while (optind < *argc)
        argv[operands++] = argv[optind++];
    argv[operands] = NULL;
    *argc = operands;
    if (operands < options->least_operands)
        return options_wrong_call(options, "expected %s", options->operands);
    if (options->most_operands >= 0 && operands > options->most_operands)
        return options_wrong_call(options, "unexpected \"%s\"", argv[options->most_operands]);
    return OPTIONS_GO_ON;
}
