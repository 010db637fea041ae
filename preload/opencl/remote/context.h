/* Contexts. The server runs all of a context's commands in the order in which they were sent. */
#ifndef PRELOAD_OPENCL_REMOTE_CONTEXT_H
#define PRELOAD_OPENCL_REMOTE_CONTEXT_H

#include "preload/opencl/remote/device.h"

typedef void context_notify(const char *text, const void *details, size_t size, void *data);

struct _cl_context {
    struct object object;
    struct list link;       /* in the session */
    context_notify *notify; /* may be NULL */
    void *notify_data;
    struct device_list devices;
    uint64_t
        queues[DEVICE_MOST]; /* the server's one queue for each device, by the device's index */
    cl_context_properties properties[5];
    size_t property_count;

    /* Sequence numbers of its commands. */
    uint64_t last_sent;
    uint64_t last_event;
    uint64_t last_read;
    uint64_t last_printing;
    uint64_t last_settled;

    uint64_t busy_until_ns; /* the latest profiling time given out */

    cl_int failure; /* the first that clFinish has not reported */
    cl_kernel refused;

    bool keeps_output;
    char *output;
    size_t output_size;
    size_t output_capacity;
};

/* Gives the object a name, which it also stores in `*id`, a field of `command`, and sends that. */
cl_int context_announce(void *handle, Wire__Command *command, uint64_t *id);

/* Finds the name of the server's queue for the device, which is made on first use. */
cl_int context_queue(cl_context context, cl_device_id device, uint64_t *name);

/* Whether the server will say when the command at `sequence` has run; and making sure of it. */
bool context_expects_news(cl_context context, uint64_t sequence);
cl_int context_request_news(cl_context context, uint64_t sequence);

/* Waits, without the lock, for all that has been sent. */
cl_int context_wait(cl_context context);

/* `kernel` may be NULL. */
void context_note_failure(cl_context context, cl_int status, cl_kernel kernel);

/* Passes the cause of an error to the program's error callback, if the context has one. */
void context_report(cl_context context, const char *text);
void context_report_loss(struct remote_session *session);

/* Shows or keeps what a kernel printed. Returns 0 or -ENOMEM. */
int context_print(cl_context context, const void *text, size_t size);

#endif
