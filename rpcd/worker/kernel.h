/* Kernels, their arguments and their launches. A client's bytes never reach a parameter that the
 * driver would take for a handle. */
#ifndef RPCD_WORKER_KERNEL_H
#define RPCD_WORKER_KERNEL_H

#include "rpcd/worker/session.h"

cl_int kernel_create(struct session *session, const Wire__CreateKernel *request);
cl_int kernel_launch(struct session *session, const Wire__Launch *request);

#endif
