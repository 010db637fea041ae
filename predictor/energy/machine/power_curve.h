/* What a machine draws at each load, from measurements of others like it. */
#ifndef PREDICTOR_ENERGY_MACHINE_POWER_CURVE_H
#define PREDICTOR_ENERGY_MACHINE_POWER_CURVE_H

#include "common/platform.h"

/* Power is linear between these loads: idle, a tenth, half and full. */
#define POWER_CURVE_POINTS 4
extern const double power_curve_loads[POWER_CURVE_POINTS];

struct power_range {
    double watts;
    double low, high; /* meant to hold nine machines in ten */
};

struct power_curve {
    struct power_range points[POWER_CURVE_POINTS];
    unsigned cpus;  /* that are busy at full load */
    char name[160]; /* what was recognised, to follow "on" */
};

/* `load` goes from 0 to 1. */
struct power_range power_curve_at(const struct power_curve *curve, double load);

/* For a virtual machine, its share of the host. */
struct power_curve power_curve_recognise(const struct platform *platform);

/* The law of x86 machines, and for the benchmark that fits it. */

#define SERVER_TRAITS 7

/* For each point, the logarithm of the watts is the sum of weight times trait. */
struct server_law {
    double weights[SERVER_TRAITS];
    double low, high; /* what the logarithm is off by: the 5th and the 95th percentile */
};

void server_traits(const struct platform *platform, double traits[SERVER_TRAITS]);

struct power_curve power_curve_by_law(const struct platform *platform,
                                      const struct server_law laws[POWER_CURVE_POINTS]);

#endif
