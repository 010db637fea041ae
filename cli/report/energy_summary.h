/* A saved energy estimate, by its parts. */
#ifndef CLI_REPORT_ENERGY_SUMMARY_H
#define CLI_REPORT_ENERGY_SUMMARY_H

#include <jansson.h>

struct energy_part {
    const char *name; /* belongs to the report */
    double share;
    double joules;
};

/* Returns a malloc'd array of the parts that matter, largest first. */
struct energy_part *energy_summary_parts(const json_t *report, size_t *count);

void energy_summary_print(FILE *stream, const json_t *report);

#endif
