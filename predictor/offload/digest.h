/*
 * A batch with its like launches merged: those of one kernel at one size become one entry, with
 * their mean scalars and mean time. A loop's steps are then one instance, and a stall that hits
 * only a few of them still counts.
 */
#ifndef PREDICTOR_OFFLOAD_DIGEST_H
#define PREDICTOR_OFFLOAD_DIGEST_H

#include "predictor/offload/scheduler.h"

struct digest_group {
    size_t first; /* entry of the original batch */
    double timed; /* launches that its time stands for */
};

/* Start from zero. */
struct digest {
    struct scheduler_batch batch;
    struct scheduler_launch *launches;
    size_t launch_capacity;
    struct digest_group *groups;
    size_t group_capacity;
};

/* Returns a batch that lasts until the next call. Without memory, nothing is merged. */
const struct scheduler_batch *digest_make(struct digest *digest,
                                          const struct scheduler_batch *original);

/* Where an entry of the batch that digest_make returned begins in the original. */
size_t digest_origin(const struct digest *digest, size_t entry);

void digest_release(struct digest *digest);

#endif
