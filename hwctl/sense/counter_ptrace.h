/* Counting calls with ptrace, which needs no privilege. */
#ifndef HWCTL_SENSE_COUNTER_PTRACE_H
#define HWCTL_SENSE_COUNTER_PTRACE_H

#include "hwctl/sense/counter.h"

/* Lasts until the process exits. */
struct counter_tracer;

/* Counts from the next exec of `program`, a child. Returns 0 or a negative errno. */
int counter_tracer_attach(pid_t program, struct counter_tracer **tracer, struct error *error);

/* Takes everything that waitpid reports with __WALL, and lets a stopped task go on. */
void counter_tracer_handle(struct counter_tracer *tracer, pid_t id, int status);

/* Sets result->calls and result->was_executed, and takes the tracer's share out of result->usage.
 * To learn that share it traces a child of its own for a few milliseconds. */
void counter_tracer_collect(const struct counter_tracer *tracer, struct counter_result *result);

#endif
