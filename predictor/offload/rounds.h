/* The paper's unit of work: a batch with launches, and the batches without that follow it. A
 * program that waits after every step spreads one workload's transfers over several batches. */
#ifndef PREDICTOR_OFFLOAD_ROUNDS_H
#define PREDICTOR_OFFLOAD_ROUNDS_H

#include "predictor/offload/forecast.h"
#include "predictor/offload/learning.h"

struct round {
    uint64_t kernels; /* a hash of which ones it launches */
    uint64_t first_kernel;
    double launches;
    double work_items;   /* in all */
    double memory_bytes; /* of the largest launch */
    double argument_sets;
    double up_bytes;
    double down_bytes;
    struct scheduler_server
        server; /* where it ran, else the first; its id is 0 if there was none */

    bool offloaded;
    bool cold; /* its time includes compiling or changing sides, or is not known */
    enum scheduler_reason reason;
    double device_seconds;
    double seconds;
    double when;
};

/* Fills in what is known before the batch runs, but for the server. */
struct round round_describe(const struct scheduler_batch *batch);

/* Fills in all but the reason, for a batch that has run. */
struct round round_begin(const struct outlook *outlook, const struct scheduler_outcome *outcome,
                         const struct findings *findings);

/* The same for rounds of the same kernels at the same sizes. */
uint64_t round_workload(const struct round *round);

/* Adds a batch with no launch. What it writes is for the next round. */
void round_extend(struct round *round, const struct scheduler_batch *batch,
                  const struct scheduler_outcome *outcome);

#endif
