/* Reads what the recorder wrote, even after a spreadsheet has saved it. */
#ifndef PREDICTOR_OFFLOAD_EVALUATION_RECORDING_H
#define PREDICTOR_OFFLOAD_EVALUATION_RECORDING_H

#include "predictor/offload/rounds.h"

struct recorded_round {
    struct round round;
    uint64_t workload;
    char *kernel;
};

/* Start from zero. */
struct recording {
    struct recorded_round *rounds;
    size_t count;
    size_t capacity;
};

/* Adds the file's rounds, but for the cold ones. Returns 0 or a negative errno. */
int recording_read(struct recording *recording, const char *path, struct error *error);

void recording_release(struct recording *recording);

#endif
