/* What is known of a processor from its name, or else from its family and model. */
#ifndef PREDICTOR_ENERGY_MACHINE_PROCESSORS_H
#define PREDICTOR_ENERGY_MACHINE_PROCESSORS_H

#include "common/platform.h"

/* What a name comes to however it is written: "xeone52660v2". */
struct processor_key {
    char text[80];
};

struct processor_key processor_key(const char *name);

/* The thermal design power of one chip in watts, or 0. */
double processor_tdp(const struct processor_key *key);

/* The year in which its generation came out, or 0. */
int processor_year(const struct processor_key *key);

bool processor_is_for_servers(const struct processor_key *key);

/* A generation of server processors, and a chip of it such as clouds buy. */
struct processor_generation {
    enum platform_vendor vendor;
    unsigned family, first_model, last_model;
    const char *name;
    int year;
    unsigned tdp, cores, threads_a_core;
};

/* Hypervisors often hide a processor's name, but seldom its model. Returns NULL if none is known.
 */
const struct processor_generation *processor_generation(const struct platform *platform);

#endif
