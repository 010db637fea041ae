/* Turns how a batch went into knowledge: of its kernels, the program's habits, and the link. */
#ifndef PREDICTOR_OFFLOAD_LEARNING_H
#define PREDICTOR_OFFLOAD_LEARNING_H

#include "predictor/offload/knowledge.h"

struct lesson {
    const struct scheduler_batch *batch;
    const struct scheduler_outcome *outcome;
    double now;
    bool afresh; /* it ran where it did to replace stale times */
};

struct findings {
    double device_seconds; /* of all its launches, the untimed ones estimated */
    bool cold;             /* a kernel's first run in that place, so it may have been compiled */
};

/* Leaves the track's place as it was. */
struct findings learning_absorb(struct knowledge *knowledge, struct scheduler_track *track,
                                const struct lesson *lesson);

#endif
