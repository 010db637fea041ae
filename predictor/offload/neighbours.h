/* The paper's classifier: a ring of labelled instances, and a vote of the nearest by Euclidean
 * distance on the unscaled attributes. */
#ifndef PREDICTOR_OFFLOAD_NEIGHBOURS_H
#define PREDICTOR_OFFLOAD_NEIGHBOURS_H

#include <stdbool.h>
#include <stddef.h>

enum {
    NEIGHBOURS_RING = 5000,
    NEIGHBOURS_MOST_VOTERS = 3
};

struct attributes {
    double ctoc;     /* local time over transfer time */
    double n_argset; /* calls of clSetKernelArg */
};

/* Start from zero. */
struct neighbours {
    float ctoc[NEIGHBOURS_RING];
    float n_argset[NEIGHBOURS_RING];
    bool offload[NEIGHBOURS_RING];
    size_t count;
    size_t next;
};

/* The paper's equation 1, kept finite where no data moves. */
double neighbours_ctoc(double local_seconds, double transfer_bytes, double rate);

/* Replaces the oldest instance once the ring is full. */
void neighbours_add(struct neighbours *neighbours, struct attributes attributes, bool offload);

/* Whether most of the `voters` nearest say offload. Of equally near ones, the newer vote. */
bool neighbours_vote(const struct neighbours *neighbours, struct attributes attributes,
                     size_t voters);

#endif
