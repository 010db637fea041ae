/* What ran where, and why, over all the processes of a run. */
#ifndef CLI_REPORT_OFFLOAD_SUMMARY_H
#define CLI_REPORT_OFFLOAD_SUMMARY_H

#include <jansson.h>

#define OFFLOAD_PARTIAL "A process was killed or is still running; this is its report so far."
#define OFFLOAD_CONTRADICTION \
    "a replay gave other results than the program had read from the server."

/* Adds an array of reports up into a new one, with `processes`, the totals, and the kernels by
 * name. */
json_t *offload_summary_merge(const json_t *reports);

/* A few lines for people, with the busiest kernels first. */
void offload_summary_print(FILE *stream, const json_t *reports, size_t most_kernels);

/* These return malloc'd words, or NULL: for one of a kernel's reasons, for its time, and for the
 * merged times. */
char *offload_summary_why(const json_t *reason);
char *offload_summary_time(const json_t *kernel);
char *offload_summary_times(const json_t *sum);

#endif
