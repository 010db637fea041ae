/* Turns a job into a command for the remote driver, making twins as they are first needed. */
#ifndef PRELOAD_OPENCL_ROUTER_TRANSLATE_H
#define PRELOAD_OPENCL_ROUTER_TRANSLATE_H

#include "preload/opencl/router/job.h"

/* Also sets a launch's arguments, and narrows its uses to what the server's build says that it can
 * write. Returns why the job cannot run there, if so. Needs the turn. */
enum reason translate_job(struct job *job, struct mirror *mirror, struct command *command);

#endif
