#include "common/json.h"

#include "common/file.h"
#include "common/text.h"

#include <errno.h>
#include <math.h>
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

json_int_t json_count_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    double real = json_real_value(value);
    return json_is_real(value) && fabs(real) < 0x1p63 ? (json_int_t)real
                                                      : json_integer_value(value);
}

double json_number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

const char *json_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

int json_append_line(const char *path, const json_t *value)
{
    AUTO_FREE char *text = json_dumps(value, JSON_REAL_PRECISION(10));
    AUTO_FREE char *line = text ? text_format("%s\n", text) : NULL;
    return line ? file_append(path, line, strlen(line)) : -ENOMEM;
}
