/* The line that a process adds to EOFFLOAD_REPORT as it exits. */
#ifndef PRELOAD_OPENCL_CORE_REPORT_H
#define PRELOAD_OPENCL_CORE_REPORT_H

#include "preload/opencl/remote/remote.h"

/* Returns whether a report is wanted. */
bool report_open(const struct settings *settings);

/* `pool` may be NULL. */
void report_append(struct remote_pool *pool, bool server_devices);

/* With server devices there is no router to count launches. `pool` may be NULL. */
void report_follow_server_devices(struct remote_pool *pool);

#endif
