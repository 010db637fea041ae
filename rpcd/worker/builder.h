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
    uint64_t submitted;
    uint64_t finished;
    bool stopping;
    bool has_thread;
    pthread_t thread;
};

void builder_init(struct builder *builder, struct peer *peer);

/* Finishes what was submitted. */
void builder_destroy(struct builder *builder);

/* Takes over the build, and returns its ticket. Blocks while several are waiting. */
uint64_t builder_submit(struct builder *builder, struct build *build);

/* Returns once that build has been answered. */
void builder_await(struct builder *builder, uint64_t ticket);

void builder_answer(struct builder *builder, uint64_t sequence, Wire__Built *built);

#endif
