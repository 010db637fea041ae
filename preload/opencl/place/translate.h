/* Gives jobs to a server, and makes their objects' copies there as they are first needed. Needs the
 * turn. */
#ifndef PRELOAD_OPENCL_PLACE_TRANSLATE_H
#define PRELOAD_OPENCL_PLACE_TRANSLATE_H

#include "preload/opencl/place/executor.h"
#include "preload/opencl/state/reason.h"

struct job;
struct server;

/* Returns why the job cannot run there, if so; its receipt may then have the error. This may wait
 * for a build. */
enum reason translate_prepare(struct server *server, struct job *job);

/* Sends a prepared job, and the stale bytes that it needs. Returns an error if it cannot. */
cl_int translate_send(struct server *server, struct job *job);

/* Makes the server finish all that it has before it goes on. `job`, which may be NULL, gets that
 * time in its receipt. */
void translate_send_marker(struct server *server, struct job *job);

struct executor server_executor(void);

#endif
