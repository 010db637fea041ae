/*
 * Events from any number of writers to one reader. A writer never waits: it overwrites the oldest.
 * Zeroed memory is an empty ring, and nothing that another process writes there can make the
 * reader leave it.
 */
#ifndef PRELOAD_BROWSER_RING_H
#define PRELOAD_BROWSER_RING_H

#include "preload/browser/event.h"

#include <stdatomic.h>
#include <stdbool.h>

#define RING_SLOTS 1024U

struct ring {
    _Atomic uint32_t written;
    struct ring_slot {
        _Atomic uint32_t stamp; /* one more than the event's number, once it is whole */
        _Atomic uint32_t words[sizeof(struct event) / sizeof(uint32_t)];
    } slots[RING_SLOTS];
};

void ring_write(struct ring *ring, const struct event *event);

/* Takes the next event after the `*position` already read, if there is one. */
bool ring_read(struct ring *ring, uint32_t *position, struct event *event);

/* Makes a ring that lasts as long as the process, and names it in the environment for the
 * process's descendants. Returns NULL with errno set on failure. */
struct ring *ring_create_shared(void);

/* Maps an ancestor's shared ring, or returns NULL. */
struct ring *ring_open_shared(void);

#endif
