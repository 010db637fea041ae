/* The server's replies. Each is checked against what was asked; one that does not fit loses the
 * session. */
#ifndef PRELOAD_OPENCL_REMOTE_REPLIES_H
#define PRELOAD_OPENCL_REMOTE_REPLIES_H

#include "preload/opencl/remote/object.h"

/* The bytes that follow a Data reply. */
struct incoming {
    uint64_t sequence; /* 0 between replies */
    cl_event read;     /* NULL for a probe, whose bytes are dropped */
    size_t size;
    size_t received;
};

/* Takes all that has arrived, and returns whether there was anything. `prompt` says that it has
 * only just arrived, so that it can be timed. */
bool replies_receive(struct remote_session *session, bool prompt);

#endif
