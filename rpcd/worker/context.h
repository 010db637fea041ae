/* Contexts, and the simple objects in them: queues and samplers. */
#ifndef RPCD_WORKER_CONTEXT_H
#define RPCD_WORKER_CONTEXT_H

#include "rpcd/worker/session.h"

struct context {
    struct object object;
    cl_context handle;
    struct devices devices;
    bool is_cpu;
};

struct queue {
    struct object object;
    struct context *context;
    cl_command_queue handle;
    cl_ulong local_memory_bytes;
    bool knows_clock;
    uint64_t clock_offset; /* from the device's clock to ours, modulo 2^64 */
};

struct sampler {
    struct object object;
    struct session *session;
    struct context *context;
    cl_sampler handle;
};

/* Those of `among` that the indices name, none twice. */
cl_int context_pick_devices(struct session *session, const struct devices *among,
                            const uint32_t *indices, size_t count, struct devices *picked);

cl_int context_create(struct session *session, const Wire__CreateContext *request);
cl_int context_create_queue(struct session *session, const Wire__CreateQueue *request);
cl_int context_create_sampler(struct session *session, const Wire__CreateSampler *request);

/* The opening of most creations: checks the new id, and finds the context. */
cl_int context_find_for_new(struct session *session, uint64_t id, uint64_t context_id,
                            struct context **context);

#endif
