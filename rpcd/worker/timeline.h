/* The commands that the driver has been given and has not been seen to finish. They are all on one
 * queue: work for another waits until they are done, which keeps the order of the stream. */
#ifndef RPCD_WORKER_TIMELINE_H
#define RPCD_WORKER_TIMELINE_H

#include "rpcd/worker/opencl.h"
#include "wire/protocol.h"

#include <stdatomic.h>

/* With this many unfinished, the worker stops reading commands, and the client feels it. */
#define TIMELINE_CAPACITY 4096

struct session;
struct queue;

struct work {
    cl_event event;
    uint64_t sequence;
    uint64_t profiled_at_ns; /* when it was about to be enqueued; 0 if no Times are wanted */
    bool is_launch;
    void *staging; /* freed once it is done */
    size_t staging_size;
};

struct timeline {
    struct queue *queue; /* retained; NULL at first */
    struct work *ring;
    size_t oldest;
    size_t count;
    size_t staged_bytes;
    bool unflushed;
    uint64_t begun_ns;

    Wire__Progress progress;
    Wire__Times *times;
    size_t time_count;
    uint64_t kernel_ns;

    /* The launches that a crash may be due to; the first is 0 if there are none. */
    _Atomic uint64_t first_suspect;
    _Atomic uint64_t last_suspect;
    _Atomic uint64_t held_since_ns; /* in the driver, with a launch unfinished; or 0 */
    uint64_t told_working_ns;
};

void timeline_init(struct timeline *timeline);

/* After timeline_finish. */
void timeline_destroy(struct timeline *timeline);

/* Finds the current command's queue, and finishes the work of any other. */
cl_int timeline_begin(struct session *session, struct queue **queue);

/* Around the enqueueing of a launch, since it may crash or hang before the call returns. */
void timeline_suspect(struct session *session);
void timeline_leave_driver(struct timeline *timeline);

/* Both take over the event and the staging memory, and may wait for earlier work. A chore is what
 * the current command needs besides what it asked for, and has no Times. */
void timeline_add(struct session *session, struct work work);
void timeline_add_chore(struct session *session, struct work work);

void timeline_flush(struct timeline *timeline);

/* Waits for all work. What failed is reported, and spoils all memory. */
void timeline_finish(struct session *session);

/* What has finished since the last call. It lasts until more work does. */
Wire__Progress *timeline_take_progress(struct timeline *timeline);

#endif
