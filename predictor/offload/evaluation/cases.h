/* A case is a workload, a server and a link for which both sides were timed, so that the right
 * answer is known. */
#ifndef PREDICTOR_OFFLOAD_EVALUATION_CASES_H
#define PREDICTOR_OFFLOAD_EVALUATION_CASES_H

#include "predictor/offload/evaluation/recording.h"
#include "predictor/offload/neighbours.h"

enum {
    CASES_MOST = 20000
};

/* Each side's round of median time. */
struct offload_case {
    const struct recorded_round *local;
    const struct recorded_round *remote;
};

/* Sorts the recording, into which the malloc'd cases then point. Those of one workload are
 * adjacent. Returns 0, or a negative errno if there are none or too many. */
int cases_gather(struct recording *recording, struct offload_case **cases, size_t *count,
                 struct error *error);

struct attributes case_attributes(const struct offload_case *item);

static inline double case_seconds(const struct offload_case *item, bool offload)
{
    return (offload ? item->remote : item->local)->round.seconds;
}

static inline bool case_should_offload(const struct offload_case *item)
{
    return case_seconds(item, true) < case_seconds(item, false);
}

#endif
