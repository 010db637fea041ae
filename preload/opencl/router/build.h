/* What one build of a program came from, and its twins on the servers. Counted and thread-safe. It
 * holds none of the local driver's objects, and must not outlive its context. */
#ifndef PRELOAD_OPENCL_ROUTER_BUILD_H
#define PRELOAD_OPENCL_ROUTER_BUILD_H

#include "preload/opencl/router/context.h"
#include "preload/opencl/source/habits.h"

struct build {
    atomic_uint references;
    struct context *context;
    struct recipe *recipe; /* NULL where there is none */
    enum reason obstacle;  /* why it cannot run on any server */
    struct habits *habits; /* NULL where there is no recipe */
    bool may_print;

    /* The servers that wait until one of the program's own threads has asked the local compiler, a
     * bit for each. A thread of ours could be compiling while the process exits. */
    atomic_uint wanted_on;

    /* Under the mirrors' lock. */
    struct {
        uint64_t mirror; /* its id */
        enum reason reason;
    } refusals[REMOTE_MOST_SERVERS];
    struct twin twins[REMOTE_MOST_SERVERS];
};

/* Takes over `recipe`. Where that is NULL, `obstacle` says why. Returns NULL without memory. */
struct build *build_create(struct context *context, struct recipe *recipe, enum reason obstacle);

struct build *build_retain(struct build *build); /* accepts NULL; returns its argument */
void build_release(struct build *build);         /* accepts NULL */

/* Starts building on the server, unless that has begun, and does not wait. Returns false if the
 * server is away or the build cannot run on one. */
bool build_start(struct build *build, size_t server);

/* The same for the background. If that takes the local compiler, it is left to build_resume(). */
void build_want(struct build *build, size_t server);
void build_resume(struct build *build);

bool build_is_done(struct build *build, size_t server);

/* Builds on the mirror if need be, waits, and returns a new kernel there that means what `here`
 * does; else NULL and the reason. Needs the turn. */
cl_kernel build_create_kernel(struct build *build, struct mirror *mirror, struct kernel_on here,
                              const char *name, enum reason *reason);

#endif
