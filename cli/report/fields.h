/* Fields of a report. One that is missing, or of another type, reads as 0 or as no text. */
#ifndef CLI_REPORT_FIELDS_H
#define CLI_REPORT_FIELDS_H

#include <jansson.h>
#include <stdbool.h>
#include <string.h>

enum report_kind {
    REPORT_OFFLOAD,
    REPORT_BROWSER,
    REPORT_ENERGY,
    REPORT_KINDS
};

static inline json_int_t count_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline double number_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline bool ran_on_server(const json_t *reason)
{
    return strcmp(text_of(reason, "where"), "remote") == 0;
}

/* REPORT_KINDS for an object that is none of ours. */
static inline enum report_kind report_kind(const json_t *report)
{
    if (json_object_get(report, "kernels_remote"))
        return REPORT_OFFLOAD;
    if (json_object_get(report, "gestures"))
        return REPORT_BROWSER;
    return json_object_get(report, "joules") && json_object_get(report, "shares") ? REPORT_ENERGY
                                                                                  : REPORT_KINDS;
}

#endif
