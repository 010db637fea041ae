/* Cross-validation: every case is answered by a scheduler that was not trained on it. */
#ifndef PREDICTOR_OFFLOAD_EVALUATION_SCORES_H
#define PREDICTOR_OFFLOAD_EVALUATION_SCORES_H

#include "predictor/offload/evaluation/contenders.h"

struct folding {
    uint64_t folds; /* at least 2 */
    uint64_t seed;
    bool by_workload; /* a workload's cases are held out together */
};

struct score {
    double accuracy;
    double penalty;     /* the paper's equation 2, averaged over the cases */
    double over_oracle; /* the same for the sum of their times */
};

/* Gives each of `contenders` a score. Returns 0 or a negative errno. */
int scores_compute(const struct offload_case *cases, size_t count, struct folding folding,
                   struct score scores[CONTENDER_COUNT], struct error *error);

#endif
