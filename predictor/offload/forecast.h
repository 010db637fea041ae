/*
 * What a batch would cost in each place. A cost is in seconds of local computing: other seconds
 * weigh less or more by the power profile.
 */
#ifndef PREDICTOR_OFFLOAD_FORECAST_H
#define PREDICTOR_OFFLOAD_FORECAST_H

#include "predictor/offload/knowledge.h"
#include "predictor/offload/power.h"

/* What a kernel's first launch on a server is taken to cost in each process, until that is known.
 */
#define FORECAST_WARM_UP_SECONDS 0.1

/* What a forecast is made from. */
struct outlook {
    struct knowledge *knowledge;
    const struct power_profile *power;
    const struct scheduler_track *track;
    const struct scheduler_batch *batch; /* has a launch */
    uint64_t written_before;             /* by the batches since the last launch */
    double now;
    double start;        /* of the batch, which is earlier if it has run */
    struct guard *guard; /* NULL where time is not the objective */
};

struct prospect {
    uint64_t server;       /* 0 for here */
    double device_seconds; /* of the launches */
    double seconds;        /* with the transfers that every such round needs */
    double cost;           /* of that */
    double entry_cost;     /* paid once: moving resident data, and warming up */
    double upload_cost;    /* the part of that which sends data there */
    double first_cost;     /* of building and compiling kernels that have never run there */
    double least_cost;     /* of a round, if the device is as fast as can be hoped */
    double fixed_cost;     /* of a round with no data and no work */
    double transfer_cost;  /* the part of `cost` that depends on bandwidth */
    double last_ran;       /* when work last ran on the server; 0 for here */
    bool link_is_known;
    bool is_shunned;
};

struct forecast {
    struct prospect prospects[1 + SCHEDULER_MAX_SERVERS]; /* see forecast_at */
    int server_count;
    size_t first_unknown;          /* launch that should be measured, or the number of launches */
    bool guessed;                  /* a time comes from reading a kernel's loops */
    struct known_kernel *heaviest; /* may be NULL */
    double rounds;                 /* that it has had of this size, so far */
    double rounds_last_run;
};

void forecast_make(const struct outlook *outlook, struct forecast *forecast);

static inline const struct prospect *forecast_at(const struct forecast *forecast, int place)
{
    return &forecast->prospects[place - SCHEDULER_LOCAL];
}

/* Where the work is, even if it has only just been sent there. */
int forecast_present(const struct scheduler_batch *batch, const struct scheduler_track *track);

/* The cheapest for one round, entry included; SCHEDULER_LOCAL if there is no server. */
int forecast_best_server(const struct forecast *forecast);

/* The bytes that the batch's own commands send. */
double forecast_own_up_bytes(const struct scheduler_batch *batch);

#endif
