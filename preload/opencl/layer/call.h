/* Turns one of the program's calls into a job, and finds what keeps it off the servers as far as
 * can be told without asking one. */
#ifndef PRELOAD_OPENCL_LAYER_CALL_H
#define PRELOAD_OPENCL_LAYER_CALL_H

#include "preload/opencl/state/reason.h"

struct command;
struct context;
struct job;
struct queue;

struct call {
    struct job *job;          /* NULL without memory */
    enum reason obstacle;     /* why only the local driver can have it */
    struct context *stranger; /* whose memory it names, if not the queue's; counted */
};

struct call call_describe(struct queue *queue, const struct command *command);

/* For a call whose job nothing has taken over. */
void call_free(struct call *call);

#endif
