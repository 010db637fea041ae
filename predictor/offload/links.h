/* What is believed about the link to a server, from probes and from the work that crosses it. */
#ifndef PREDICTOR_OFFLOAD_LINKS_H
#define PREDICTOR_OFFLOAD_LINKS_H

#include "predictor/offload/scheduler.h"

/* Start from zero. */
struct link_belief {
    double up_rate; /* 0 until measured */
    double down_rate;
    double measured;     /* when */
    double steady_since; /* when the rates last changed by much */
    unsigned changes;    /* big ones, in a row */
    double probed;       /* when a probe was last asked for, or work stood in for one */
    bool probe_was_full; /* the last one had the greatest size */
    uint64_t up_serial;  /* of the server's figures that have been taken */
    uint64_t down_serial;
};

/* Takes those of the server's own figures that are new. */
void link_belief_refresh(struct link_belief *link, const struct scheduler_server *server,
                         double now);

/* Whether the server's own figures are missing, or far from what has been seen since. */
bool link_belief_contradicts(const struct link_belief *link, const struct scheduler_server *server);

/* Learns that moving so many bytes took `seconds`, round trips apart. */
void link_belief_observe(struct link_belief *link, double up_bytes, double down_bytes,
                         double seconds, double now);

/* An unmeasured link is taken for a slow one. */
double link_belief_up_seconds(const struct link_belief *link, double bytes);
double link_belief_down_seconds(const struct link_belief *link, double bytes);

/* Returns the size of a probe that is due, and takes it as sent; else 0. `thrift` stretches the
 * time between probes. */
size_t link_belief_take_probe(struct link_belief *link, double round_trip, double thrift,
                              double now);

#endif
