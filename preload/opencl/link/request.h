/* Turns a valid command into messages. Takes the session's lock. */
#ifndef PRELOAD_OPENCL_LINK_REQUEST_H
#define PRELOAD_OPENCL_LINK_REQUEST_H

#include "preload/opencl/api/command.h"
#include "wire/eoffload.pb-c.h"

#include <stdint.h>

struct lane;
struct receipt;

struct request {
    const struct command *command; /* whose handles are passed over */
    unsigned device;
    struct receipt *receipt; /* may be NULL; must last until the lane's wait has ended */
    bool is_timed;

    /* A transfer. */
    uint64_t from; /* the names of its objects */
    uint64_t to;
    struct box host;     /* of a read or a write */
    size_t pattern_size; /* of a fill */
    bool is_hashed;      /* a read whose receipt gets its digest */
    bool reads_digest;   /* a read that brings only that to the host, little-endian */

    /* A launch. */
    uint64_t kernel;
    Wire__Argument **arguments; /* those that have changed */
    size_t argument_count;
    bool may_print;
    bool on_trial; /* waits for the driver's verdict, and returns it */
};

/* Buffers the command. A write has taken its data on return, and may wait for the link to take it.
 * A marker makes the server finish all before it. */
cl_int request_send(struct lane *lane, const struct request *request);

/* `parent` is 0 for an owner of storage. `row_pitch` is as the program gave it for an image. */
cl_int request_memory(struct lane *lane, const struct shape *shape, cl_mem_flags access,
                      uint64_t parent, size_t row_pitch, uint64_t *name);

#endif
