/* The kinds of report, and how their fields tell them apart. */
#ifndef CLI_REPORT_FIELDS_H
#define CLI_REPORT_FIELDS_H

#include "common/json.h"

#include <stdbool.h>
#include <string.h>

enum report_kind {
    REPORT_OFFLOAD,
    REPORT_BROWSER,
    REPORT_ENERGY,
    REPORT_KINDS
};

static inline bool ran_on_server(const json_t *reason)
{
    return strcmp(json_text_at(reason, "where"), "remote") == 0;
}

/* REPORT_KINDS for an object that is none of ours. */
static inline enum report_kind report_kind(const json_t *report)
{
    if (json_is_number(json_object_get(report, "kernels_remote")))
        return REPORT_OFFLOAD;
    if (json_is_array(json_object_get(report, "gestures")))
        return REPORT_BROWSER;
    if (json_is_number(json_object_get(report, "joules")) && json_object_get(report, "shares"))
        return REPORT_ENERGY;
    return REPORT_KINDS;
}

#endif
