/* System calls counted by name. */
#ifndef PREDICTOR_ENERGY_TALLY_H
#define PREDICTOR_ENERGY_TALLY_H

#include "predictor/energy/features.h"

#include <stddef.h>

#define ENERGY_LONGEST_CALL_NAME 47
#define ENERGY_MOST_CALL_NAMES 2048

struct energy_call {
    char name[ENERGY_LONGEST_CALL_NAME + 1];
    int group;
    uint64_t count;
};

/* Starts zeroed. Each name occurs once, in the order first seen. */
struct energy_tally {
    struct energy_call *calls;
    size_t count, capacity;
    uint64_t total;
};

/* Returns 0, -ENOMEM, -EINVAL for what cannot be a call's name, -E2BIG for too many names, or
 * -ERANGE if the total would pass ENERGY_MOST. */
int energy_tally_add(struct energy_tally *tally, const char *name, uint64_t count);

/* Adds the calls to the sample's groups. */
void energy_tally_group(const struct energy_tally *tally, struct energy_sample *sample);

void energy_tally_clear(struct energy_tally *tally);

#endif
