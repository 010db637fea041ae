/* Choosing the model with which a command estimates. */
#ifndef CLI_ENERGY_PRICING_H
#define CLI_ENERGY_PRICING_H

#include "common/options.h"
#include "predictor/energy/model.h"

/* Where `calibrate` leaves this machine's model, in the user's state folder. */
#define CALIBRATED_MODEL "energy-model.json"

struct pricing {
    const char *model_flag, *idle_flag, *intensity_flag;
    /* Set by pricing_load. */
    struct energy_model model;
    double idle_watts;                       /* NAN for the model's own */
    double grams_a_joule;                    /* of CO2; NAN unless the user gave it */
    char machine[PLATFORM_LONGEST_KIND + 1]; /* the kind that we run on */
};

/* clang-format off */
#define PRICING_FLAGS(pricing)                                                                     \
    {"model", "MODEL", "a file, machine, phone or paper (default: calibrated, else machine)",      \
     .text = &(pricing).model_flag, .letter = 'm'},                                                \
    {"idle-watts", "WATTS", "replaces the model's; or quiet (0.7), background (0.9), game (1.0)",  \
     .text = &(pricing).idle_flag},                                                                \
    {"grid-intensity", "GRAMS", "of CO2 for each kWh of your grid; adds grams to the result",      \
     .text = &(pricing).intensity_flag}
/* clang-format on */

/* These return OPTIONS_GO_ON, or an exit status after saying what is wrong. */
int pricing_load(struct pricing *pricing, const struct options *options);

/* Leaves `*watts` as it is where `text` is NULL. */
int pricing_parse_idle(const struct options *options, const char *text, double *watts);

/* Returns the fit for a run with the usage figures `usage`, or NULL after saying why none suits. */
const struct energy_fit *pricing_fit(const struct pricing *pricing, uint64_t usage);

#endif
