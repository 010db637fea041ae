/* Saved runs: what was counted, as JSON, so that any model can price it later. */
#ifndef PREDICTOR_ENERGY_RECORD_H
#define PREDICTOR_ENERGY_RECORD_H

#include "common/error.h"
#include "predictor/energy/dataset.h"
#include "predictor/energy/tally.h"

#include <jansson.h>

#define ENERGY_RECORDS_MOST_BYTES (64 * MIB)

/* Returns an object to which the caller may add fields, or NULL. */
json_t *energy_record_create(const struct energy_sample *sample, const struct energy_tally *tally);

/* Appends the runs in `text`, the contents of `path`: records one after another, alone or in lists,
 * among any other output. Returns 0 if there was at least one, or a negative errno. */
int energy_records_parse(const char *path, const char *text, struct energy_dataset *runs,
                         struct error *error);

#endif
