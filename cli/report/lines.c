#include "cli/report/lines.h"

#include "common/file.h"
#include "common/text.h"

#include <errno.h>
#include <string.h>

#define FILE_LIMIT (256 * MIB)

int report_lines_read(const char *path, json_t **reports, struct error *error)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    int result = file_read(path, FILE_LIMIT, &text, &size);
    if (result == -EFBIG)
        return error_set(error, result, "\"%s\" is larger than %zu MiB; split it", path,
                         FILE_LIMIT / MIB);
    if (result < 0)
        return error_set(error, result, "cannot read \"%s\": %s", path, strerror(-result));
    if (text_to_utf8(&text, &size) < 0)
        return error_set(error, -EINVAL, "\"%s\" is not a text file", path);

    /* Object by object rather than line by line, so that a pretty-printed report reads too. */
    json_auto_t *found = json_array();
    for (size_t at = 0; (at += strspn(text + at, " \t\r\n")) < size;) {
        json_error_t failure;
        json_t *report = json_loadb(text + at, size - at, JSON_DISABLE_EOF_CHECK, &failure);
        if (!json_is_object(report)) {
            size_t line = 1;
            for (size_t i = 0; i < at; i++)
                line += text[i] == '\n';
            result = error_set(error, -EINVAL, "%s:%zu: not a report: %s", path, line,
                               report ? "expected an object" : failure.text);
            json_decref(report);
            return result;
        }
        if (json_array_append_new(found, report) < 0)
            return error_set(error, -ENOMEM, "out of memory while reading \"%s\"", path);
        at += (size_t)failure.position;
    }
    *reports = TAKE(found);
    return 0;
}
