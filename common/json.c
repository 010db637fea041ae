#include "common/json.h"

#include "common/file.h"
#include "common/text.h"

#include <errno.h>
#include <string.h>

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    AUTO_FREE char *ascii = string ? NULL : strdup(text);
    for (char *at = ascii; at && *at; at++) {
        if ((unsigned char)*at > 0x7f)
            *at = '?';
    }
    return ascii ? json_string(ascii) : string;
}

int json_append_line(const char *path, const json_t *value)
{
    AUTO_FREE char *text = json_dumps(value, JSON_REAL_PRECISION(10));
    AUTO_FREE char *line = text ? text_format("%s\n", text) : NULL;
    return line ? file_append(path, line, strlen(line)) : -ENOMEM;
}
