/* A process's line in EOFFLOAD_REPORT. It is kept up to date, for a program that is killed. */
#ifndef PRELOAD_OPENCL_CORE_REPORT_H
#define PRELOAD_OPENCL_CORE_REPORT_H

#include <stdbool.h>

struct pool;
struct settings;

/* Returns whether a report is wanted. */
bool report_open(const struct settings *settings);

void report_note_server_devices(void);
void report_close(void);
void report_after_fork(void);

#endif
