/* A worker process: loads the driver, waits for one client, serves it, and ends. */
#ifndef RPCD_WORKER_WORKER_H
#define RPCD_WORKER_WORKER_H

#include <stdnoreturn.h>

/* `arguments` are those after the program's name, as control.h describes them. */
noreturn void worker_run(char **arguments);

#endif
