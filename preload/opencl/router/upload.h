/* Brings twins up to date with the local copies. The local driver must be idle. Needs the turn. */
#ifndef PRELOAD_OPENCL_ROUTER_UPLOAD_H
#define PRELOAD_OPENCL_ROUTER_UPLOAD_H

#include "preload/opencl/router/job.h"

/* Finds out what has changed here unannounced, in those of the job's objects that the journal does
 * not name yet. Returns false without memory. */
bool upload_review(const struct job *job);

/* Sends the stale bytes that the job needs. Its objects must have twins. */
bool upload_for(const struct job *job);

#endif
