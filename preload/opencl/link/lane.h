/* One context's share of a session. The server runs its commands in the order in which they were
 * sent. These take the session's lock, unless they say otherwise. */
#ifndef PRELOAD_OPENCL_LINK_LANE_H
#define PRELOAD_OPENCL_LINK_LANE_H

#include "common/error.h"
#include "common/list.h"
#include "preload/opencl/link/description.h"

struct session;

enum ending {
    ENDING_DONE,
    ENDING_REFUSED, /* all has run, but something failed */
    ENDING_LATE,    /* the session was given up at the deadline */
    ENDING_LOST,
    ENDING_NOT_YET
};

struct lane {
    struct session *session; /* counted; NULL while the lane is closed */
    struct list link;
    uint64_t context; /* its name on the server, and those of its queue on each device */
    uint64_t queues[MOST_DEVICES];

    /* When what has been sent should have run, or UINT64_MAX. Needs no lock. */
    _Atomic uint64_t deadline_ns;
    bool is_interrupted;

    /* Sequence numbers of its commands. */
    uint64_t last_sent;
    uint64_t last_read;
    uint64_t last_awaited;
    uint64_t last_settled;
    uint64_t busy_until_ns; /* the latest time given out in a receipt */

    cl_int failure; /* the first since lane_take_failure() */
    struct error cause;

    char *output; /* of printf */
    size_t output_size;
    size_t output_capacity;
};

/* Makes a context on the devices. The session may still be connecting. Returns false on failure. */
bool lane_open(struct lane *lane, struct session *session, device_set devices);

/* Nothing may be in flight, unless the session is lost. */
void lane_close(struct lane *lane);

/* Gives a new object a name, which goes into `*id`, a field of `command`, and sends that. `bytes`
 * count against the server's limit on memory until the name is released. */
cl_int lane_create(struct lane *lane, Wire__Command *command, uint64_t *id, size_t bytes);
void lane_release(struct lane *lane, uint64_t name, size_t bytes);

/* Lets the server start. With `unattended` no wait follows soon, so the pool's thread takes the
 * reads' data. */
void lane_flush(struct lane *lane, bool unattended);

/* Waits for all that has been sent, but only until `until_ns` or lane_interrupt(). After any other
 * ending, nothing touches the reads' memory or the receipts. */
enum ending lane_wait(struct lane *lane, uint64_t until_ns);
void lane_interrupt(struct lane *lane);

/* The same, but only for the commands up to this one. */
enum ending lane_wait_for(struct lane *lane, uint64_t sequence, uint64_t until_ns);

/* Returns CL_SUCCESS if there was none. `cause` may be NULL. */
cl_int lane_take_failure(struct lane *lane, struct error *cause);

/* Hands over the malloc'd output of the finished commands, or returns NULL if there is none. */
char *lane_take_output(struct lane *lane, size_t *size);

/* These need the lock. */
cl_int lane_find_queue(struct lane *lane, unsigned device, uint64_t *name);
int lane_keep_output(struct lane *lane, const void *text, size_t size);

#endif
