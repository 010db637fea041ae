/* What Jansson leaves to its users. */
#ifndef COMMON_JSON_H
#define COMMON_JSON_H

#include <jansson.h>

/* A string from text that need not be UTF-8: if it is not, its bytes above ASCII become '?'. */
json_t *json_text(const char *text);

/* A field that is missing, or of another type, reads as 0 or as no text. A count may be 8.0. */
json_int_t json_count_at(const json_t *object, const char *key);
double json_number_at(const json_t *object, const char *key);
const char *json_text_at(const json_t *object, const char *key);

/* Appends `value` to a file as one line, in one write. Returns 0 or a negative errno. */
int json_append_line(const char *path, const json_t *value);

#endif
