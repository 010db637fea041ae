/*
 * The worker's second thread, which never calls the driver and never waits for the client. It takes
 * the listener's orders, sends heartbeats, notices and kernels' output, and ends the process when
 * the client has gone and its builds are done, whatever the other threads are doing.
 */
#ifndef RPCD_WORKER_WATCH_H
#define RPCD_WORKER_WATCH_H

#include "rpcd/worker/session.h"

#include <stdnoreturn.h>

/* Also takes over standard output and the signals of a crash. Of `session` it reads only the atomic
 * members. Returns 0 or a negative errno. */
int watch_start(struct peer *peer, const struct session *session, struct error *error);

/* From any thread, once there is a client. It runs no exit handlers: a driver's may wait for a
 * kernel. */
noreturn void watch_end_process(void);

/* The same, unless builds are under way that the next run will want. Then it returns, and the
 * worker lingers for as long as the listener lets it. */
void watch_part_with_client(void);

#endif
