/* What one build of a program came from, and its copies on the servers. Counted and thread-safe. It
 * holds none of the local driver's objects, and must not outlive its context. */
#ifndef PRELOAD_OPENCL_PLACE_BUILD_H
#define PRELOAD_OPENCL_PLACE_BUILD_H

#include <stdatomic.h>

#include "preload/opencl/link/description.h"
#include "preload/opencl/link/pool.h"
#include "preload/opencl/state/reason.h"
#include "preload/opencl/state/remote.h"

struct habits;
struct recipe;
struct remote_program;
struct servers;

struct build {
    atomic_uint references;
    struct servers *servers;
    struct recipe *recipe; /* NULL where there is none */
    enum reason obstacle;  /* why it cannot run on any server, or with server devices be replayed */
    struct habits *habits; /* NULL where its source is not known */
    bool may_print;

    /* With server devices. */
    device_set devices;
    struct build **inputs; /* of a link, as many as the recipe's; or NULL */

    /* The servers that wait until one of the program's own threads has asked the local compiler, a
     * bit for each. A thread of ours could be compiling while the process exits. */
    atomic_uint wanted_on;

    /* Under the servers' lock. */
    struct {
        uint64_t server; /* its id */
        enum reason reason;
    } refusals[MOST_SERVERS];
    struct remote copies[MOST_SERVERS];
};

/* Takes over `recipe`. Where that is NULL, `obstacle` says why. Returns NULL without memory. */
struct build *build_create(struct servers *servers, struct recipe *recipe, enum reason obstacle);

/* Finds what its kernels do that bears on where they can run. `source` is the recipe that tells, or
 * NULL for none. Call it once, before any kernel is made. */
void build_study(struct build *build, const struct recipe *source);

struct build *build_retain(struct build *build); /* accepts NULL; returns its argument */
void build_release(struct build *build);         /* accepts NULL */

/* Starts building on the server, unless that has begun, and does not wait. Returns false if the
 * server is away or the build cannot run on one. */
bool build_start(struct build *build, size_t index);

/* The same for the background. If that takes the local compiler, it is left to build_resume(). */
void build_want(struct build *build, size_t index);
void build_resume(struct build *build);

bool build_is_done(struct build *build, size_t index);

/* Starts it likewise, and returns a new reference to the server's program; else NULL and the
 * reason. */
struct remote_program *build_program_on(struct build *build, size_t index, enum reason *reason);

#endif
