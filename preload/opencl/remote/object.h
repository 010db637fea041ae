/* What all of the remote driver's handles share. Their session's lock guards them. */
#ifndef PRELOAD_OPENCL_REMOTE_OBJECT_H
#define PRELOAD_OPENCL_REMOTE_OBJECT_H

#include "common/list.h"
#include "preload/opencl/remote/remote.h"

/* Far from small numbers, so that a stray pointer is unlikely to pass for a handle. */
enum object_kind {
    OBJECT_DEAD = 0x0ff10ad0,
    OBJECT_PLATFORM,
    OBJECT_DEVICE,
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_MEMORY,
    OBJECT_SAMPLER,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
    OBJECT_EVENT
};

struct object {
    const cl_icd_dispatch *dispatch;
    enum object_kind kind;
    cl_uint references; /* the program's own */
    unsigned holds;     /* those and ours: the object dies with the last */
    unsigned pins; /* keep only the struct, so that a dead object can be told from a live one */
    struct remote_session *session;
    cl_context context; /* held; NULL for a context */
    uint64_t name;      /* on the server, or 0 */
    struct list destructors;
    void (*destroy)(struct object *object); /* frees what the kind adds; may be NULL */
};

/* Needs no lock. */
static inline bool object_is(const void *handle, enum object_kind kind)
{
    const struct object *object = handle;
    return object && object->dispatch == remote_driver() && object->kind == kind;
}

void object_init(struct object *object, enum object_kind kind, struct remote_session *session);

/* Returns `size` zeroed bytes that start with an object of one reference, or NULL. */
void *object_create(enum object_kind kind, size_t size, cl_context context,
                    void (*destroy)(struct object *object));

/* These accept NULL. */
void object_hold(void *handle);
void object_drop(void *handle);
void object_pin(void *handle);
void object_unpin(void *handle);

/* Ends a clCreate* call: returns the object, or after a failure drops it and returns NULL. */
void *object_result(void *handle, cl_int status, cl_int *status_out);

typedef void object_destructor(void *handle, void *data);

/* The entry points that every kind has. They check the handle and take the lock. */
cl_int object_retain(void *handle, enum object_kind kind);
cl_int object_release(void *handle, enum object_kind kind);
cl_int object_add_destructor(void *handle, enum object_kind kind, object_destructor *function,
                             void *data);

#endif
