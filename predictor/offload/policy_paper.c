#include "predictor/offload/policy_paper.h"

static const struct paper_profile *find_profile(const struct paper *paper, uint64_t workload)
{
    for (size_t i = 0; i < MIN(paper->profiled, PAPER_PROFILES); i++) {
        if (paper->profiles[i].workload == workload)
            return &paper->profiles[i];
    }
    return NULL;
}

static struct attributes attributes_of(const struct paper_profile *profile,
                                       const struct scheduler_server *server)
{
    return (struct attributes){
        neighbours_ctoc(profile->seconds, profile->transfer_bytes, server->up_rate),
        profile->argument_sets};
}

void paper_decide(const struct paper *paper, const struct scheduler_batch *batch, int server,
                  struct scheduler_decision *decision)
{
    struct round round = round_describe(batch);
    const struct paper_profile *profile = find_profile(paper, round_workload(&round));
    decision->place = SCHEDULER_LOCAL;
    if (!profile) {
        decision->reason = SCHEDULER_REASON_MEASURING;
    } else if (server == SCHEDULER_LOCAL) {
        decision->reason = SCHEDULER_REASON_NO_SERVER;
    } else if (paper->offloads < PAPER_FORCED_OFFLOADS) {
        decision->place = server;
        decision->reason = SCHEDULER_REASON_TRAINING;
    } else {
        if (neighbours_vote(&paper->instances, attributes_of(profile, &batch->servers[server]), 1))
            decision->place = server;
        decision->reason = SCHEDULER_REASON_NEIGHBOUR;
    }
}

void paper_learn(struct paper *paper, const struct round *round)
{
    const struct paper_profile *profile = find_profile(paper, round_workload(round));
    if (round->offloaded && profile) {
        neighbours_add(&paper->instances, attributes_of(profile, &round->server),
                       round->seconds < profile->seconds);
    } else if (!round->offloaded && !profile) {
        /* The paper's kernels were compiled before they were timed. */
        paper->profiles[paper->profiled++ % PAPER_PROFILES] = (struct paper_profile){
            round_workload(round), round->cold ? round->device_seconds : round->seconds,
            round->up_bytes + round->down_bytes, round->argument_sets};
    }
}
