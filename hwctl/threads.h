/* Reaching all the threads of a running process. Functions return 0 or a negative errno. */
#ifndef HWCTL_THREADS_H
#define HWCTL_THREADS_H

#include "common/error.h"

#include <sched.h>
#include <stdbool.h>

struct threads {
    pid_t id;
    bool whole_process; /* or else the one thread */
};

/* Returns 1 if it changed the thread, 0 if not, or a negative errno. */
typedef int thread_visitor(pid_t thread, void *context);

/* A thread that is not yet changed may start another like it, so this goes round until a pass
 * changes nothing. Threads that end meanwhile are no error; -ESRCH means that all have. */
int threads_visit(struct threads threads, thread_visitor *visit, void *context);

/* The kernel keeps each thread within its cpuset. -ENXIO if that leaves no thread any of `cpus`. */
int threads_move(struct threads threads, const cpu_set_t *cpus);

/* Puts a failure of threads_move() into words, and returns it. */
int threads_explain(int failure, pid_t id, const cpu_set_t *cpus, struct error *error);

#endif
