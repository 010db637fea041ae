/* Bytes that a client has sent before and may write again. */
#ifndef RPCD_WORKER_MEMO_H
#define RPCD_WORKER_MEMO_H

#include "rpcd/worker/session.h"

#define MEMO_MOST_BYTES (512 * MIB)

struct memo {
    struct object object;
    struct session *session;
    uint8_t *bytes;
    size_t size;
};

cl_int memo_keep(struct session *session, const Wire__Keep *request);

#endif
