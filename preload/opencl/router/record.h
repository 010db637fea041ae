/*
 * Our record of one of the local driver's objects, found by the handle that the program holds.
 *
 * Retains and releases are passed on, except the program's last release: that waits until our
 * record has no user left. So a handle cannot be freed, or reused, while a kept command names it.
 */
#ifndef PRELOAD_OPENCL_ROUTER_RECORD_H
#define PRELOAD_OPENCL_ROUTER_RECORD_H

#include "preload/opencl/api/opencl.h"

#include <stdatomic.h>
#include <stdbool.h>

struct record;

struct record_class {
    cl_int invalid; /* the error for a bad handle */
    cl_int (*retain)(void *handle);
    cl_int (*release)(void *handle);
    /* Optional: the program has let go of the object, or has got hold of it again through a query.
     */
    void (*abandoned)(struct record *record);
    void (*revived)(struct record *record);
    /* Frees the record, and releases the handle. May run the program's destructor callbacks. */
    void (*destroy)(struct record *record);
};

/* The first member of each record. */
struct record {
    const struct record_class *class;
    void *handle;
    atomic_uint references; /* ours, and one for all of the program's */
    atomic_uint program_references;
    struct record *next_in_bucket;
};

/* Makes a new object findable, with one reference, which is the program's. */
void record_register(struct record *record, const struct record_class *class, void *handle);

/* Returns a new reference, or NULL. `handle` may be any bits, and a NULL `class` matches all. */
void *record_find(const struct record_class *class, const void *handle);

/* These take a record and accept NULL. Hold no lock when releasing. */
void *record_retain(void *any_record);
bool record_try_retain(void *any_record); /* fails once it is being destroyed */
void record_release(void *any_record);

/* Put before a pointer to a record to release it when it goes out of scope. */
#define AUTO_RELEASE __attribute__((cleanup(record_cleanup)))
void record_cleanup(void *variable);

/* The program's clRetain* and clRelease*. */
cl_int record_program_retain(const struct record_class *class, void *handle);
cl_int record_program_release(const struct record_class *class, void *handle);

/* Takes our withheld release out of the driver's answer to a reference count query. */
void record_correct_count(const struct record_class *class, const void *handle, void *count);

/* Returns NULL after releasing `handle`, for a creation whose record could not be made. */
void *record_fail(const struct record_class *class, void *handle, cl_int *error);

/* Returns a malloc'd array of new references to every object of a class, or NULL. */
void **record_list(const struct record_class *class, size_t *count);

void record_after_fork(void);

#endif
