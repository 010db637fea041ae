/*
 * Our record of one of the local driver's objects, found by the handle that the program holds.
 *
 * Retains and releases are passed on, except the program's last release: that waits until our
 * record has no user left. So a handle cannot be freed, or reused, while a kept command names it.
 */
#ifndef PRELOAD_OPENCL_ROUTER_OBJECT_H
#define PRELOAD_OPENCL_ROUTER_OBJECT_H

#include "preload/opencl/api/opencl.h"

#include <stdatomic.h>
#include <stdbool.h>

struct object;

struct object_class {
    cl_int invalid; /* the error for a bad handle */
    cl_int (*retain)(void *handle);
    cl_int (*release)(void *handle);
    /* Optional: the program has let go of the object, or has got hold of it again through a query.
     */
    void (*abandoned)(struct object *object);
    void (*revived)(struct object *object);
    /* Frees the record, and releases the handle. May run the program's destructor callbacks. */
    void (*destroy)(struct object *object);
};

/* The first member of each record. */
struct object {
    const struct object_class *class;
    void *handle;
    atomic_uint references; /* ours, and one for all of the program's */
    atomic_uint program_references;
    struct object *next_in_bucket;
};

/* Makes a new object findable, with one reference, which is the program's. */
void object_register(struct object *object, const struct object_class *class, void *handle);

/* Returns a new reference, or NULL. `handle` may be any bits, and a NULL `class` matches all. */
void *object_find(const struct object_class *class, const void *handle);

/* These take a record and accept NULL. Hold no lock when releasing. */
void *object_retain(void *record);
bool object_try_retain(void *record); /* fails once it is being destroyed */
void object_release(void *record);

/* Put before a pointer to a record to release it when it goes out of scope. */
#define AUTO_RELEASE __attribute__((cleanup(object_cleanup)))
void object_cleanup(void *variable);

/* The program's clRetain* and clRelease*. */
cl_int object_program_retain(const struct object_class *class, void *handle);
cl_int object_program_release(const struct object_class *class, void *handle);

/* Takes our withheld release out of the driver's answer to a reference count query. */
void object_correct_count(const struct object_class *class, const void *handle, void *count);

/* Returns NULL after releasing `handle`, for a creation whose record could not be made. */
void *object_fail(const struct object_class *class, void *handle, cl_int *error);

/* Returns a malloc'd array of new references to every object of a class, or NULL. */
void **object_list(const struct object_class *class, size_t *count);

void object_after_fork(void);

#endif
