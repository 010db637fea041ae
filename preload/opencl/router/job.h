/* A command with all that it needs to run later, on either side, and more than once. */
#ifndef PRELOAD_OPENCL_ROUTER_JOB_H
#define PRELOAD_OPENCL_ROUTER_JOB_H

#include "preload/opencl/router/event.h"
#include "preload/opencl/router/kernel.h"
#include "preload/opencl/router/memory.h"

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

/* On clock_now_ns(). */
struct span {
    uint64_t started_ns;
    uint64_t ended_ns;
};

struct job {
    struct list link;
    struct command command;
    size_t size; /* of this allocation */
    cl_device_id device;
    enum reason obstacle;    /* why it must go straight to the local driver */
    bool visible;            /* counted in the context's `visible_jobs` */
    unsigned failures_known; /* to the program, when it made the call */
    struct use *uses;        /* a transfer's source comes first */
    size_t use_count;
    struct context *stranger; /* of an object that is not from the queue's context */

    /* Until it is complete. */
    struct queue *queue;
    struct event *event;
    cl_event *waits;
    cl_uint wait_count;
    bool placed;

    /* A launch. */
    struct kernel *kernel;
    struct argument *arguments;
    enum reason reason;
    cl_event *timer;      /* where to leave an event that times it */
    double local_seconds; /* predicted, or 0 */
    double saved_seconds;

    /* A read or a write. */
    struct box host;
    struct block *copy; /* a write's data, once the program may have changed its own */
    uint64_t digest;    /* of what a read delivered */
    bool has_digest;
    void *result; /* the bytes themselves, or NULL */

    /* On a server. */
    cl_event remote_event;
    uint64_t sent_ns;
    cl_int replay_status;
    struct span ran; /* where the program wants its profiling times */
};

/* Resolves and checks the command, and copies its arguments. Returns NULL without memory. */
struct job *job_create(struct queue *queue, const struct command *command);

/* Keeps the wait list, and makes an event if `event` is not NULL. Returns 0 or -ENOMEM. */
int job_keep(struct job *job, struct wait_list waits, cl_event *event);

/* Whether the program can see the job's effect without asking for it. */
bool job_is_visible(const struct job *job);

/* It has been journalled or given to the local driver, so it waits for no object's contents. */
void job_set_placed(struct job *job);

/* Ends its event with `status`, and lets go of what only an unfinished job needs. Needs the turn.
 */
void job_complete(struct job *job, cl_int status);

/* A job with a `copy` is freed through the journal. */
void job_free(struct job *job);

/* Gives the command to the local driver, with the job's own arguments. */
cl_int job_enqueue_local(const struct job *job, cl_command_queue queue, struct wait_list waits,
                         cl_event *event);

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
