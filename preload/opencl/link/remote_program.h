/* A program on a server, from the moment that its build is sent. Counted. These take the session's
 * lock. */
#ifndef PRELOAD_OPENCL_LINK_REMOTE_PROGRAM_H
#define PRELOAD_OPENCL_LINK_REMOTE_PROGRAM_H

#include <stdatomic.h>

#include "common/list.h"
#include "preload/opencl/link/description.h"
#include "wire/build_digest.h"

struct lane;
struct recipe;
struct session;

struct remote_program {
    atomic_uint references;
    struct session *session; /* counted */
    uint64_t name;
    device_set devices;
    uint64_t sent_ns;
    char *refusal; /* why it was never sent, or NULL */
    struct build_digest digest;
    Wire__Built *foreseen; /* the answer to the same build in an earlier run, or NULL */

    bool launched[4096]; /* by a hash of the kernel and its work-group size */

    /* Under the session's lock. Its questions are answered in their own time. */
    struct list link;                /* in the session */
    _Atomic uint64_t build_sequence; /* 0 once answered */
    _Atomic uint64_t binaries_sequence;
    Wire__Reply *built;
    Wire__Reply *binaries;
    double build_seconds;
    bool is_kept; /* for later runs, if it is to be */
};

/* Starts the build, and returns at once; NULL without memory or a connection. A link takes the
 * programs in `inputs`, or else makes its own. */
struct remote_program *remote_program_build(struct lane *lane, const struct recipe *recipe,
                                            device_set devices,
                                            struct remote_program *const *inputs);

struct remote_program *remote_program_retain(struct remote_program *program); /* accepts NULL */
void remote_program_release(struct remote_program *program);                  /* likewise */

/* Whether the server has finished with it. */
bool remote_program_is_done(struct remote_program *program);

/* These two need the context's turn, and no lock. Now and then two shapes count as one. */
static inline void remote_program_note_launch(struct remote_program *program, uint64_t shape)
{
    program->launched[shape % sizeof program->launched] = true;
}

static inline bool remote_program_has_launched(const struct remote_program *program, uint64_t shape)
{
    return program->launched[shape % sizeof program->launched];
}

/* These wait, the first only if the answer is not foreseen. They return NULL if no answer came, and
 * otherwise one that lasts as long as the program. The second may be a Failure. */
const Wire__Built *remote_program_await(struct remote_program *program);
const Wire__Reply *remote_program_fetch_binaries(struct remote_program *program);

/* Takes a Built, a Binaries or a Failure. Returns 0, -ENOENT if it answers no program's question,
 * -EBADMSG if it does not fit, or -ENOMEM. Needs the lock. */
int remote_program_take_answer(struct session *session, const Wire__Reply *reply);

#endif
