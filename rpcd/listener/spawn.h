/* Starting a worker process. */
#ifndef RPCD_LISTENER_SPAWN_H
#define RPCD_LISTENER_SPAWN_H

#include <uv.h>

struct server;

/*
 * Runs this program afresh, so that the worker inherits no key, in a process group of its own and
 * with `control` as its WORKER_CONTROL_FD. Returns 0 or a negative errno; either way `process` is
 * to be closed.
 */
int spawn_worker(struct server *server, uv_process_t *process, int control, uv_exit_cb on_exit);

#endif
