/*
 * Policy paper: section VI of Eom et al., "Machine Learning-based Runtime Scheduler for Mobile
 * Offloading Framework". Each workload runs here once; then come 16 forced offloads; then the
 * nearest stored instance decides. Only offloaded runs are stored.
 */
#ifndef PREDICTOR_OFFLOAD_POLICY_PAPER_H
#define PREDICTOR_OFFLOAD_POLICY_PAPER_H

#include "predictor/offload/neighbours.h"
#include "predictor/offload/rounds.h"

enum {
    PAPER_FORCED_OFFLOADS = 16,
    PAPER_PROFILES = 1024
};

/* A workload's local run. */
struct paper_profile {
    uint64_t workload;
    double seconds;
    double transfer_bytes;
    double argument_sets;
};

/* Start from zero. */
struct paper {
    struct paper_profile profiles[PAPER_PROFILES]; /* a ring */
    size_t profiled;
    size_t offloads;
    struct neighbours instances;
};

/* Fills in the place and the reason. `server` is the index of the one to consider. */
void paper_decide(const struct paper *paper, const struct scheduler_batch *batch, int server,
                  struct scheduler_decision *decision);

void paper_learn(struct paper *paper, const struct round *round);

#endif
