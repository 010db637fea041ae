#include "cli/report/lines.h"

#include "common/file.h"
#include "common/log.h"

#include <errno.h>
#include <string.h>

#define FILE_LIMIT (256 * MIB)
#define BLANKS " \t\r\n"

static size_t line_of(const char *text, const char *place)
{
    size_t line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

/* An object, or a list of them. Other output may start with a bracket too: "[ 50%] Building". */
static bool starts_reports(const char *text)
{
    if (*text == '[')
        text += 1 + strspn(text + 1, BLANKS);
    return *text == '{' && text[1 + strspn(text + 1, BLANKS)] == '"';
}

int report_lines_read(const char *path, json_t **reports, struct error *error)
{
    AUTO_FREE char *text = NULL;
    int result = file_read_text(path, FILE_LIMIT, &text, error);
    if (result < 0)
        return result;

    /* Value by value rather than line by line, so that a pretty-printed report reads too. */
    json_auto_t *found = json_array();
    const char *end = text + strlen(text), *first_other = NULL;
    for (const char *at = text; *(at += strspn(at, BLANKS));) {
        if (!starts_reports(at)) {
            first_other = first_other ? first_other : at;
            at += strcspn(at, "\r\n");
            continue;
        }
        json_error_t fault;
        json_auto_t *value = json_loadb(at, (size_t)(end - at), JSON_DISABLE_EOF_CHECK, &fault);
        if (!value)
            return error_set(error, -EINVAL, "%s:%zu: not a report: %s", path,
                             line_of(text, at) + (size_t)MAX(fault.line, 1) - 1, fault.text);
        if ((json_is_array(value) ? json_array_extend : json_array_append)(found, value) < 0)
            return error_set(error, -ENOMEM, "out of memory while reading \"%s\"", path);
        at += fault.position;
    }
    if (first_other && json_array_size(found) > 0)
        log_warn("%s:%zu: passing over this and any other text that is no report", path,
                 line_of(text, first_other));
    *reports = TAKE(found);
    return 0;
}
