/* Reports in the Trace Event format, which Perfetto opens. */
#ifndef CLI_REPORT_TRACE_H
#define CLI_REPORT_TRACE_H

#include "cli/report/fields.h"

/* Each report is a process, whose time starts at 0. */
void report_write_trace(FILE *stream, const json_t *reports);

#endif
