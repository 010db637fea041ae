/* Showing estimates and models, as text and as JSON. */
#ifndef CLI_ENERGY_REPORT_H
#define CLI_ENERGY_REPORT_H

#include "cli/energy/pricing.h"
#include "predictor/energy/tally.h"

#include <jansson.h>

struct report {
    const struct pricing *pricing;
    const struct energy_sample *sample;
    const struct energy_tally *tally;
    struct energy_estimate estimate;
};

/* Estimates the sample. Returns false after saying why the model cannot. */
bool report_prepare(struct report *report, const struct pricing *pricing,
                    const struct energy_sample *sample, const struct energy_tally *tally);

/* Returns a list of sentences on why the estimate deserves less trust. `tally` may be NULL. */
json_t *report_doubts(const struct energy_estimate *estimate, const struct energy_tally *tally);

void report_print_doubts(FILE *stream, const json_t *doubts);

/* Sets `joules`, its two parts and, given the grid's intensity, `co2_grams`. */
void report_set_joules(json_t *object, const struct pricing *pricing, double joules,
                       double idle_joules);

void report_text(FILE *stream, const struct report *report);

/* A saved run, with the estimate added. */
json_t *report_json(const struct report *report);

/* For a model just trained and written to `path`. */
void report_model_text(const struct energy_model *model, const char *path);
json_t *report_model_json(const struct energy_model *model);

#endif
