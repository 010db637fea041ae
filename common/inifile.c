#include "common/inifile.h"

#include "common/text.h"

#include <errno.h>
#include <ini.h>
#include <string.h>

#define LINE_LIMIT 4096
#define FORMAT_VERSION "1"

struct parser {
    const char *path;
    char *rest;
    int line;
    inifile_visitor *visit;
    void *context;
    struct first_fault fault;
};

/* Feeds inih a line without the indent, which it would take for a continuation. */
static char *next_line(char *line, int size, void *argument)
{
    struct parser *parser = argument;
    char *whole = text_next_line(&parser->rest);
    if (!whole)
        return NULL;
    const char *text = text_trim(whole);
    parser->line++;
    if (strlen(text) + 2 > (size_t)size) {
        first_fault_note(&parser->fault, error_set(parser->fault.error, -EINVAL,
                                                   "%s:%d: the line is longer than %d bytes",
                                                   parser->path, parser->line, size - 2));
        text = "";
    }
    return memcpy(line, text, strlen(text) + 1);
}

static char *unquote(const char *text)
{
    size_t length = strlen(text);
    bool is_quoted = length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0];
    return is_quoted ? strndup(text + 1, length - 2) : strdup(text);
}

static int take_pair(void *argument, const char *section, const char *name, const char *text)
{
    struct parser *parser = argument;
    AUTO_FREE char *title = strdup(section);
    AUTO_FREE char *value = unquote(text);
    int result = 0;
    if (!title || !value)
        result =
            error_set(parser->fault.error, -ENOMEM, "out of memory while reading %s", parser->path);
    else if (!text_same_name(name, "format"))
        result = parser->visit(
            parser->context,
            &(struct inifile_pair){parser->path, parser->line, text_trim(title), name, value},
            parser->fault.error);
    else if (strcmp(value, FORMAT_VERSION) != 0)
        result = error_set(parser->fault.error, -EINVAL,
                           "%s:%d: format \"%s\" is not " FORMAT_VERSION "; upgrade eoffload",
                           parser->path, parser->line, value);
    first_fault_note(&parser->fault, result);
    return 1;
}

int inifile_parse(const char *path, char *text, inifile_visitor *visit, void *context,
                  struct error *error)
{
    /* Options of Debian's inih. It is linked statically, so they are ours alone. */
    ini_max_line = LINE_LIMIT + 2;
    ini_inline_comment_prefixes = ";#";

    struct parser parser = {.path = path, .visit = visit, .context = context, .fault.error = error};
    parser.rest = text;
    int bad_line = ini_parse_stream(next_line, &parser, take_pair, &parser);
    if (bad_line != 0)
        first_fault_note(&parser.fault,
                         error_set(parser.fault.error, -EINVAL,
                                   "%s:%d: expected \"name = value\" or \"[section]\"", path,
                                   bad_line));
    return parser.fault.result;
}
