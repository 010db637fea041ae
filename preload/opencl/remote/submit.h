/* Turns a valid command, whose turn has come, into messages. */
#ifndef PRELOAD_OPENCL_REMOTE_SUBMIT_H
#define PRELOAD_OPENCL_REMOTE_SUBMIT_H

#include "preload/opencl/remote/object.h"

struct submission {
    cl_context context;
    uint64_t server_queue;
    const struct command *command;
    struct argument *arguments; /* a launch's, if they are not its kernel's present ones */
    cl_event event;             /* may be NULL, except for a read */
    bool on_trial;              /* a launch whose verdict is asked for; it needs an event */
};

/* After an error, the event is still CL_QUEUED unless the session is lost. */
cl_int submit(const struct submission *submission);

#endif
