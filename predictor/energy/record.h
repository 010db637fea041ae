/* Saved runs: what was counted, as JSON, so that any model can price it later. */
#ifndef PREDICTOR_ENERGY_RECORD_H
#define PREDICTOR_ENERGY_RECORD_H

#include "common/error.h"
#include "common/platform.h"
#include "predictor/energy/tally.h"

#include <jansson.h>

#define ENERGY_RECORDS_MOST_BYTES (64 * MIB)

/* How runs were taken. What is not known, as of a summary by strace, is empty. */
struct energy_origin {
    char counter[16];
    char machine[PLATFORM_LONGEST_KIND + 1];
};

/* Runs of one program, all taken alike. Starts zeroed. */
struct energy_runs {
    struct energy_sample *samples;
    size_t count, capacity;
    struct energy_origin origin;
    /* Some do not say how long they waited for a CPU. */
    bool queueing_is_guessed, queueing_is_included;
};

/* Returns an object to which the caller may add fields, or NULL. */
json_t *energy_record_create(const struct energy_sample *sample, const struct energy_tally *tally);

/* Appends the runs in `text`, the contents of `path`: records one after another, alone or in lists,
 * among any other output. Returns 0 if there was at least one and none had failed, or a negative
 * errno. */
int energy_records_parse(const char *path, const char *text, struct energy_runs *runs,
                         struct error *error);

/* Returns 0 if runs so taken can be compared, or else -EINVAL. */
int energy_origin_check(const struct energy_origin *a, const struct energy_origin *b,
                        struct error *error);

/* Returns 0, -ENOMEM, or -EINVAL for a run that was not taken like the others. */
int energy_runs_add(struct energy_runs *runs, const struct energy_sample *sample,
                    const struct energy_origin *origin, struct error *error);

void energy_runs_clear(struct energy_runs *runs);

#endif
