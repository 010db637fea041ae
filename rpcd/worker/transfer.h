/* Commands that move bytes. */
#ifndef RPCD_WORKER_TRANSFER_H
#define RPCD_WORKER_TRANSFER_H

#include "rpcd/worker/session.h"

cl_int transfer_write(struct session *session, const Wire__Write *request);
cl_int transfer_read(struct session *session, const Wire__Read *request);
cl_int transfer_copy(struct session *session, const Wire__Copy *request);
cl_int transfer_fill(struct session *session, const Wire__Fill *request);

#endif
