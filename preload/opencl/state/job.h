/* A command with all that it needs to run later, on either side, and more than once. */
#ifndef PRELOAD_OPENCL_STATE_JOB_H
#define PRELOAD_OPENCL_STATE_JOB_H

#include "preload/opencl/source/habits.h"
#include "preload/opencl/state/kernel.h"
#include "preload/opencl/state/memory.h"
#include "preload/opencl/state/queue.h"
#include "preload/opencl/state/receipt.h"

struct block;

/* What a job does to one memory object. */
struct use {
    struct memory *memory;
    struct range range; /* in the root; all of an image that has its own storage */
    bool writes;        /* it may change bytes of the range */
    bool is_input;      /* a kernel is to read it only, but nothing stops it from writing */
    bool exact;         /* a transfer of every byte of the range and no other */
    cl_uint argument;   /* of a launch */
};

/* For a buffer that is declared read-only. One that kernels have been seen to write is an output.
 */
static inline void use_as_input(struct use *use)
{
    use->writes = use->memory->root->is_miscalled_input;
    use->is_input = !use->writes;
}

/* Where a launch that is timed for the scheduler leaves its times. */
struct timer {
    cl_event local; /* which will have them; else they are below, on clock_now_ns() */
    uint64_t started_ns;
    uint64_t ended_ns;
};

/* The front's part in a job. */
struct job_hooks {
    /* It has ended, or `local`, an event of the local driver, takes over. Called once, with the
     * turn. */
    void (*end)(struct job *job, cl_int status, cl_event local);

    /* With local devices: gives it to the program's own queue; and whether an event that it waits
     * for has failed, which may be NULL. */
    cl_int (*enqueue)(struct job *job, cl_event *event);
    bool (*awaits_failure)(const struct job *job);
};

struct job {
    struct list link;
    struct command command;
    size_t size; /* of this allocation */
    cl_device_id device;
    unsigned server_device;
    struct use *uses; /* a transfer's source comes first */
    size_t use_count;

    /* Until it is complete. */
    struct queue *queue;
    const struct job_hooks *hooks;
    void *caller;           /* the front's */
    struct wait_list waits; /* likewise */

    uint64_t sequence;       /* its place in the context's order */
    unsigned failures_known; /* to the program, when it made the call */
    bool has_event;
    bool follows_others; /* it waits for a job that is held or in flight */
    bool cannot_fail;    /* it neither shows nor uses the results of earlier work */
    bool visible;        /* the program can see its effect without asking */
    bool placed;

    /* A launch. */
    struct kernel *kernel;
    struct argument *arguments;
    enum reason reason;
    bool must_stay;       /* here, whatever the scheduler thinks */
    unsigned weight;      /* with which its time on a server counts in the report, or 0 */
    bool is_tentative;    /* a refusal by the server is the call's own error, and spoils nothing */
    struct timer *timer;  /* or NULL */
    double local_seconds; /* predicted, or 0 */
    double saved_seconds;

    /* A read or a write. */
    struct box host;
    struct block *copy; /* a write's data, once the program may have changed its own */
    uint64_t digest;    /* of what a read delivered */
    bool has_digest;
    void *result; /* the bytes themselves, or NULL */

    /* On a server, and in a replay. */
    bool was_sent;
    uint64_t sent_ns;
    struct receipt receipt;
};

/* These return NULL without memory. The first has room for `most_uses`, and for `extra` bytes. */
struct job *job_create(struct queue *queue, const struct command *command, size_t most_uses,
                       size_t extra, void **extra_out);

/* For a valid transfer. `source` and `target` are NULL where it has no such object. */
struct job *job_create_transfer(struct queue *queue, const struct command *given,
                                struct memory *source, struct memory *target);

/* Copies the kernel's arguments. Needs its lock. */
struct job *job_create_launch(struct queue *queue, const struct command *command,
                              struct kernel *kernel);

/* Assumes the worst of the use. */
struct use *job_add_use(struct job *job, struct memory *memory, bool writes);

/* The launch's argument stands for this memory object or sampler. */
void job_bind_argument(struct job *job, cl_uint index, struct object *object);

static inline struct job *job_first(const struct list *jobs)
{
    return CONTAINER_OF(jobs->next, struct job, link);
}

static inline bool job_is_profiled(const struct job *job)
{
    return job->queue && job->has_event && job->queue->profiling;
}

/* Whether the program can see the job's effect without asking for it. */
bool job_is_visible(const struct job *job);

/* It has been journalled or given to the local driver, so it waits for no object's contents. */
void job_set_placed(struct job *job);

/* A job with a `copy` is freed through the journal. */
void job_free(struct job *job);

/* Whether running it again may give another result that is just as right. */
static inline bool job_outcome_varies(const struct job *job)
{
    return job->kernel && job->kernel->habits & HABIT_ATOMIC_ORDER;
}

static inline bool job_moves_host_data(const struct job *job)
{
    return command_is_read(&job->command) || command_is_write(&job->command);
}

/* The addresses that a read or write spans. */
struct range job_host_range(const struct job *job);

/* Points a read or write at `bytes`, tightly packed. A write's data is copied there. */
void job_move_host_data(struct job *job, void *bytes);

#endif
