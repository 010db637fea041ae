/* Follows batches until their launches have been timed, and then tells the scheduler how they went.
 */
#ifndef PRELOAD_OPENCL_ENGINE_MEASURE_H
#define PRELOAD_OPENCL_ENGINE_MEASURE_H

#include "common/list.h"
#include "predictor/offload/scheduler.h"
#include "preload/opencl/api/opencl.h"
#include "preload/opencl/link/pool.h"

struct build;
struct context;
struct job;
struct scheduler;
struct timer;

#define MEASURE_RECENT_KERNELS 16

/* One batch. */
struct observation {
    struct list link;
    struct scheduler_batch batch;
    struct scheduler_launch *launches;
    struct timer *timers; /* one for each entry of `launches`; they never move */
    size_t capacity;
    struct scheduler_server servers[MOST_SERVERS];
    struct scheduler_outcome outcome;
    double remote_seconds; /* predicted */
    double spared_seconds; /* likewise, of the launches that have been sent */
    uint64_t last_job;     /* by its number */
    uint64_t started_ns;
    uint64_t running_ns; /* when a local launch was first seen to run, or 0 */
    uint64_t sent_ns;    /* when all of it had been handed to a server */
    uint64_t awaited_ns; /* when a wait for that server began */
    /* From the first timed launch to the last, on the clock of the driver that ran them. */
    uint64_t began_ns;
    uint64_t ended_ns;
    bool is_behind;         /* earlier local work was still running when it began */
    bool was_held;          /* so nothing of the program's own came between its launches */
    struct traffic traffic; /* when it started */
};

/* A kernel that has run here lately, and may be worth building on a server. */
struct recent_kernel {
    uint64_t id;
    struct build *build;
};

struct measures {
    /* Under the scheduler's lock. */
    struct scheduler_track track;
    struct observation *direct; /* what has gone straight to the local driver since the last wait */
    struct list local;          /* waiting for their timers, oldest first */
    struct recent_kernel recent[MEASURE_RECENT_KERNELS];
    size_t recent_count;
    bool news; /* something has been reported since placement_prepare() last looked */

    /* For the turn's holder. */
    struct list remote; /* in flight */
    unsigned spending;
};

void measures_init(struct measures *measures);
void measures_free(struct context *context);

/* Has room for `capacity` entries. Returns NULL without memory. */
struct observation *observation_create(size_t capacity);

/* What the scheduler wants to know of a launch. Needs the scheduler's lock. */
struct scheduler_launch measure_describe(struct scheduler *scheduler, const struct job *job);

/* Counts a job's bytes or launch. Returns whether it began a new entry. Needs the scheduler's lock.
 */
bool observation_add(struct observation *observation, struct scheduler *scheduler,
                     const struct job *job);

/* Lists the servers that are ready, with their places in the pool. Returns how many. */
size_t measure_servers(struct scheduler_server *servers, size_t *indexes);

/* Work that went straight to the local driver. Takes over `timer`, which may be NULL. */
void measure_add_direct(struct context *context, const struct job *job, cl_event timer);
void measure_add_bytes(struct context *context, size_t written, size_t read);

/* The program has waited, which ends the batch of direct work. Reports whatever has finished, and
 * returns whether anything has not. */
bool measure_end_direct(struct context *context);

/* Reports the local batches that have finished. Returns for how long the oldest other has been
 * running, or a negative number. Needs the scheduler's lock. */
double measure_collect(struct context *context, struct scheduler *scheduler);

/* These take over a placed batch's observation, which for the first may be NULL, and need the turn.
 */
void measure_add_local(struct context *context, struct observation *observation, bool finished);
void measure_add_remote(struct context *context, struct observation *observation, bool as_planned);

/* The jobs in flight have completed, up to the one of this number; or failed. These need the turn.
 */
void measure_end_remote(struct context *context, uint64_t sequence);
void measure_drop_remote(struct context *context);

/* Around whatever the program would not have waited for without a server. They nest, and need the
 * turn. */
uint64_t measure_begin_spending(struct context *context);
void measure_end_spending(struct context *context, uint64_t began_ns);

/* A wait for the batches in flight begins. Returns how long they should take. Needs the turn. */
double measure_await_remote(struct context *context);

#endif
