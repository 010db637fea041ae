/* What ran where, and why, over all the processes of a run. */
#ifndef CLI_REPORT_OFFLOAD_SUMMARY_H
#define CLI_REPORT_OFFLOAD_SUMMARY_H

#include <jansson.h>

#define OFFLOAD_CONTRADICTION \
    "a replay gave other results than the program had read from the server."

/* Adds an array of reports up into a new one, with `processes`, the totals, and the kernels by
 * name. */
json_t *offload_summary_merge(const json_t *reports);

/* A few lines for people, with the busiest kernels first. */
void offload_summary_print(FILE *stream, const json_t *reports, size_t most_kernels);

#endif
