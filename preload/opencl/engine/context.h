/*
 * A context is the unit of order and of placement.
 *
 * `lock` is held briefly. The turn is held for long: whoever has it places, sends and waits for the
 * context's work. Nothing that the turn's holder waits for depends on the program, so waiting for
 * the turn cannot deadlock.
 */
#ifndef PRELOAD_OPENCL_ENGINE_CONTEXT_H
#define PRELOAD_OPENCL_ENGINE_CONTEXT_H

#include <pthread.h>
#include <stdatomic.h>

#include "preload/opencl/engine/local_queues.h"
#include "preload/opencl/engine/measure.h"
#include "preload/opencl/engine/stopwatch.h"
#include "preload/opencl/place/server.h"
#include "preload/opencl/state/journal.h"
#include "preload/opencl/state/object.h"

struct background;
struct job;
struct local;
struct queue;
struct store;

/* Jobs that are not yet placed. */
struct held_jobs {
    struct list jobs;
    atomic_size_t count;
    size_t bytes; /* copies of host data among them */
    uint64_t since_ns;
    _Atomic uint64_t sequence; /* of the last job held */

    size_t visible_jobs; /* unfinished ones whose effect the program can see without asking */
    bool flush_wanted;
    bool results_wanted; /* by a callback, or by polling */
};

/* The work that is on a server. */
struct flight {
    struct server *server; /* where the journal's jobs went, and memory has copies; may be NULL */
    uint64_t server_id;    /* as the scheduler knows it */
    uint64_t launched_ns;  /* when the oldest launch in flight was sent, or 0 */
    uint64_t landed_ns;    /* when jobs last came back */
    double last_wait_seconds; /* the guess for the next, where there is no better */
    unsigned short_flights;   /* in a row, that another queue need not have tried to pass */
    atomic_uint losses;       /* of servers, since work or a build last came back */

    /* At the last checkpoint. */
    uint64_t checkpoint_ns;
    uint64_t checkpoint_traffic;
};

/* With server devices. */
struct server_devices {
    uint64_t description; /* description_hash() of a server that will do */
    atomic_bool is_lost;  /* for good */
    bool cannot_replay;   /* a kernel has left state that no checkpoint holds */
    bool has_met_drain;

    /* Tells the front the cause of errors that jobs are about to end with. Called with the turn. */
    void (*complain)(struct context *context, const char *text);
};

struct context {
    struct object object;
    struct local *local; /* NULL with server devices */
    struct store *store;
    struct servers servers;
    struct server_devices devices;

    atomic_uint failures;           /* of work that had been accepted */
    atomic_uint failures_told;      /* how many there had been when the program last got an error */
    _Atomic enum reason stay_local; /* once set, for good */
    atomic_bool is_offloading;      /* the last launch that was placed went to a server */
    atomic_uint turn_wanted;        /* by so many threads that wait for a queue */
    atomic_uint argument_sets;      /* since the last batch */
    struct background *_Atomic background;
    struct measures measures;

    pthread_mutex_t lock;
    pthread_cond_t changed;

    /* Under the lock. */
    bool turn_taken;
    bool is_awaiting; /* the turn's holder waits for a server, and can be interrupted */
    struct held_jobs held;
    unsigned unset_user_events;
    struct local_queues queues;
    struct stopwatches stopwatches;

    /* For the turn's holder; the lock's may look while nobody has the turn. */
    struct journal journal;
    struct flight flight;
};

/* Fills in a zeroed context, but for its object. `local` is NULL for server devices. */
void context_init(struct context *context, struct local *local, device_set devices);
void context_finish(struct context *context);

void context_take_turn(struct context *context);
void context_end_turn(struct context *context);

/* Takes the turn, or returns false if the queue's jobs have ended first. */
bool context_take_turn_for(struct queue *queue);

/* Why nothing may be offloaded just now, if so. Needs the lock. */
enum reason context_obstacle(const struct context *context);

/* Keeps all later work local. */
void context_stay_local(struct context *context, enum reason reason);

/* Ends a job that was held: tells its front, and lets go of what only an unfinished job needs.
 * `local` is the driver's event that takes over, or NULL. Needs the turn. */
void context_end_job(struct job *job, cl_int status, cl_event local);

#endif
