#include "predictor/offload/evaluation/cases.h"

#include <errno.h>

/* Measurements of one link differ by less than this. */
#define SAME_RATE 1.15
#define SAME_ROUND_TRIP 2.0
#define ROUND_TRIP_SLACK 0.002

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A workload's local rounds come before its others. */
static int by_workload_and_link(const void *a, const void *b)
{
    const struct recorded_round *first = a, *second = b;
    const struct round *one = &first->round, *other = &second->round;
    if (first->workload != second->workload)
        return COMPARE(first->workload, second->workload);
    if (one->offloaded != other->offloaded)
        return COMPARE(one->offloaded, other->offloaded);
    if (one->server.id != other->server.id)
        return COMPARE(one->server.id, other->server.id);
    return COMPARE(one->server.up_rate, other->server.up_rate);
}

static int by_time(const void *a, const void *b)
{
    const struct recorded_round *first = a, *second = b;
    return COMPARE(first->round.seconds, second->round.seconds);
}

static bool is_repeat(const struct recorded_round *first, const struct recorded_round *later)
{
    const struct scheduler_server *one = &first->round.server, *other = &later->round.server;
    if (first->workload != later->workload || first->round.offloaded != later->round.offloaded)
        return false;
    return !first->round.offloaded ||
           (one->id == other->id && other->up_rate <= SAME_RATE * one->up_rate &&
            MAX(one->round_trip, other->round_trip) <=
                SAME_ROUND_TRIP * MIN(one->round_trip, other->round_trip) + ROUND_TRIP_SLACK);
}

/* Returns how many cases there are, and stores the first CASES_MOST. */
static size_t pair_up(struct recording *recording, struct offload_case *cases)
{
    const struct recorded_round *local = NULL;
    size_t count = 0;
    for (size_t start = 0, end = 0; start < recording->count; start = end) {
        struct recorded_round *first = &recording->rounds[start];
        while (end < recording->count && is_repeat(first, &recording->rounds[end]))
            end++;
        qsort(first, end - start, sizeof *first, by_time);
        const struct recorded_round *median = first + (end - start - 1) / 2;
        if (!median->round.offloaded)
            local = median;
        else if (local && local->workload == median->workload && count++ < CASES_MOST)
            cases[count - 1] = (struct offload_case){local, median};
    }
    return count;
}

int cases_gather(struct recording *recording, struct offload_case **cases, size_t *count,
                 struct error *error)
{
    AUTO_FREE struct offload_case *found = calloc(CASES_MOST, sizeof *found);
    if (!found)
        return error_set(error, -ENOMEM, "out of memory for the cases");
    if (recording->count > 0)
        qsort(recording->rounds, recording->count, sizeof *recording->rounds, by_workload_and_link);
    *count = pair_up(recording, found);
    if (*count == 0)
        return error_set(error, -ENODATA,
                         "no workload was timed on both sides; record a few rounds under "
                         "EOFFLOAD_POLICY=local and again under remote");
    if (*count > CASES_MOST)
        return error_set(error, -E2BIG, "the recording has %zu cases, and the limit is %d", *count,
                         CASES_MOST);
    *cases = TAKE(found);
    return 0;
}

struct attributes case_attributes(const struct offload_case *item)
{
    const struct round *remote = &item->remote->round;
    return (struct attributes){neighbours_ctoc(item->local->round.seconds,
                                               remote->up_bytes + remote->down_bytes,
                                               remote->server.up_rate),
                               remote->argument_sets};
}
