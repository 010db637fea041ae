/* Programs, as the session sees them. The builder makes them what they are. */
#ifndef RPCD_WORKER_PROGRAM_H
#define RPCD_WORKER_PROGRAM_H

#include "rpcd/worker/context.h"
#include "wire/build_digest.h"

struct program {
    struct object object;
    struct context *context;
    struct devices devices;
    uint64_t ticket; /* for builder_await */

    /* The builder's, until then: */
    cl_program handle; /* NULL if none came to be */
    struct build_digest digest;
    bool is_executable;
    Wire__Built *built;
    struct arena arena; /* holds `built` */
};

cl_int program_build(struct session *session, const Wire__Build *request);
cl_int program_get_binaries(struct session *session, const Wire__GetBinaries *request);

/* Waits for its build, and fails unless that gave an executable. */
cl_int program_find_built(struct session *session, uint64_t id, struct program **program);

/* Returns NULL if there is none. */
const Wire__Kernel *program_find_kernel(const struct program *program, const char *name);

#endif
