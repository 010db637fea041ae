/* A worker process: loads the driver, waits for one client, serves it, and ends. */
#ifndef RPCD_WORKER_WORKER_H
#define RPCD_WORKER_WORKER_H

#include <stdnoreturn.h>

/* `hidden` lists the paths that it must not be able to read, and ends with NULL. */
noreturn void worker_run(char *const *hidden);

#endif
