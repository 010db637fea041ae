/* The line that a process adds to EOFFLOAD_REPORT as it exits. */
#ifndef PRELOAD_OPENCL_CORE_REPORT_H
#define PRELOAD_OPENCL_CORE_REPORT_H

#include <stdbool.h>

struct pool;
struct settings;

/* Returns whether a report is wanted. */
bool report_open(const struct settings *settings);

/* `pool` may be NULL. */
void report_append(struct pool *pool, bool server_devices);

#endif
