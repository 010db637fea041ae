/* An object's copy on a server. Start from zero. Only the turn's holder or the object's destructor
 * empties one. */
#ifndef PRELOAD_OPENCL_STATE_REMOTE_H
#define PRELOAD_OPENCL_STATE_REMOTE_H

#include "common/list.h"

#include <stdint.h>

struct memory;
struct server;

struct remote {
    _Atomic uint64_t name; /* 0 while there is none */
    struct server *server;
    struct list link;      /* in the server's copies */
    size_t bytes;          /* that it takes there */
    struct memory *memory; /* that it is of, or NULL */

    /* For a program or a kernel: what else is kept, and how to let go of it. */
    void *details;
    void (*forget)(void *details);

    /* The object's size here, from when only a replay could need the copy; 0 until then. */
    _Atomic size_t abandoned;
};

#endif
