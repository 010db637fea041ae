/* The thread that builds programs, one at a time and in order, while other commands go on. */
#ifndef RPCD_WORKER_BUILDER_H
#define RPCD_WORKER_BUILDER_H

#include "common/list.h"
#include "rpcd/worker/peer.h"

struct build;

struct builder {
    struct peer *peer;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct list waiting;
    _Atomic uint64_t submitted;
    _Atomic uint64_t finished;
    bool stopping;
    bool has_thread;
    pthread_t thread;
};

/* The struct starts out zeroed. */
void builder_init(struct builder *builder, struct peer *peer);

/* Finishes what was submitted. */
void builder_destroy(struct builder *builder);

/* Takes over the build, and returns its ticket. Blocks while several are waiting, and the client is
 * there. */
uint64_t builder_submit(struct builder *builder, struct build *build);

/* From any thread, even before builder_init. */
static inline bool builder_is_busy(const struct builder *builder)
{
    return builder->finished < builder->submitted;
}

/* Returns true once that build has been answered, or false if the client has gone before. */
bool builder_await(struct builder *builder, uint64_t ticket);

void builder_answer(struct builder *builder, uint64_t sequence, Wire__Built *built);

#endif
