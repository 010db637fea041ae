/* The server's replies. Each is checked against what was asked; one that does not fit loses the
 * session. */
#ifndef PRELOAD_OPENCL_LINK_REPLIES_H
#define PRELOAD_OPENCL_LINK_REPLIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct session;

/* The bytes that follow a Data reply. */
struct incoming {
    uint64_t sequence; /* 0 between replies */
    bool is_read;      /* else a probe, whose bytes are dropped */
    size_t size;
    size_t received;
};

/* Takes all that has arrived, and returns whether there was anything. `prompt` says that it has
 * only just arrived, so that it can be timed. */
bool replies_receive(struct session *session, bool prompt);

#endif
