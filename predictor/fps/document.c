#include "predictor/fps/document.h"

#include "common/file.h"
#include "common/text.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>

#define VERSION 1
#define MOST_BYTES (32 * MIB)

int fps_document_read(const char *path, const char *format, json_t **document, struct error *error)
{
    AUTO_FREE char *text = NULL;
    int status = file_read_text(path, MOST_BYTES, &text, error);
    if (status < 0)
        return status;

    json_error_t fault;
    json_auto_t *parsed = json_loads(text, 0, &fault);
    if (!parsed)
        return error_set(error, -EINVAL, "\"%s\" is damaged at line %d, column %d: %s", path,
                         fault.line, fault.column, fault.text);
    const char *found;
    double version;
    if (json_unpack(parsed, "{ss sF}", "format", &found, "version", &version) < 0 ||
        strcmp(found, format) != 0)
        return error_set(error, -EINVAL, "\"%s\" is no %s file", path, format);
    if (version != VERSION)
        return error_set(error, -ENOTSUP, "\"%s\" has format version %g; upgrade eoffload", path,
                         version);
    *document = TAKE(parsed);
    return 0;
}

int fps_document_write(const char *path, const char *format, json_t *content, struct error *error)
{
    json_auto_t *document = json_pack("{ss si}", "format", format, "version", VERSION);
    AUTO_FREE char *text = json_object_update(document, content) < 0
                               ? NULL
                               : json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(7));
    AUTO_FREE char *line = text ? text_format("%s\n", text) : NULL;
    AUTO_FREE char *folder = strdup(path);
    int status = line && folder ? file_make_directories(dirname(folder), 0700) : -ENOMEM;
    if (status == 0)
        status = file_write_atomic(path, line, strlen(line), 0666);
    if (status < 0)
        return error_set(error, status, "cannot write \"%s\": %s", path, strerror(-status));
    return 0;
}
