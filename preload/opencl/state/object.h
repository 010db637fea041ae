/*
 * What the engine knows of one OpenCL object. Counted.
 *
 * With local devices it is found by the driver's handle. The program's retains and releases are
 * passed on, except its last release: that waits until the object has no user left. So a handle
 * cannot be freed, or reused, while a kept command names it.
 */
#ifndef PRELOAD_OPENCL_STATE_OBJECT_H
#define PRELOAD_OPENCL_STATE_OBJECT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "preload/opencl/api/opencl.h"

struct object;

enum object_kind {
    OBJECT_OTHER,
    OBJECT_MEMORY,
    OBJECT_SAMPLER
};

struct object_class {
    enum object_kind kind; /* as a kernel's argument */
    cl_int invalid;        /* the error for a bad handle */
    cl_int (*retain)(void *handle);
    cl_int (*release)(void *handle);
    /* Optional: the program has let go of the object, or has got hold of it again through a query.
     */
    void (*abandoned)(struct object *object);
    void (*revived)(struct object *object);
    /* Frees the object, and releases the handle. May run the program's destructor callbacks. */
    void (*destroy)(struct object *object);
};

/* The first member of each kind of object. */
struct object {
    const struct object_class *class;
    void *handle;
    atomic_uint references; /* ours, and one for all of the program's */
    atomic_uint program_references;
    struct object *next_in_bucket;
};

/* Gives an object that has no handle its one reference. */
static inline void object_init(struct object *object, const struct object_class *class)
{
    *object = (struct object){.class = class, .references = 1};
}

/* Makes a new object findable, with one reference, which is the program's. */
void object_register(struct object *object, const struct object_class *class, void *handle);

/* Returns a new reference, or NULL. `handle` may be any bits, and a NULL `class` matches all. */
void *object_find(const struct object_class *class, const void *handle);

/* These take an object and accept NULL. Hold no lock when releasing. */
void *object_retain(void *any_object);
bool object_try_retain(void *any_object); /* fails once it is being destroyed */
void object_release(void *any_object);

/* Put before a pointer to an object to release it when it goes out of scope. */
#define AUTO_RELEASE __attribute__((cleanup(object_cleanup)))
void object_cleanup(void *variable);

/* The program's clRetain* and clRelease*. */
cl_int object_program_retain(const struct object_class *class, void *handle);
cl_int object_program_release(const struct object_class *class, void *handle);

/* Takes our withheld release out of the driver's answer to a reference count query. */
void object_correct_count(const struct object_class *class, const void *handle, void *count);

/* Returns NULL after releasing `handle`, for a creation whose object could not be made. */
void *object_fail(const struct object_class *class, void *handle, cl_int *error);

/* Returns a malloc'd array of new references to every object of a class, or NULL. */
void **object_list(const struct object_class *class, size_t *count);

void object_after_fork(void);

#endif
