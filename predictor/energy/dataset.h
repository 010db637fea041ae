/* Tables of runs, with a column for each call or group: what models learn from and predict. */
#ifndef PREDICTOR_ENERGY_DATASET_H
#define PREDICTOR_ENERGY_DATASET_H

#include "common/table.h"
#include "predictor/energy/features.h"

#define ENERGY_MOST_ROWS 250000

struct energy_row {
    struct energy_sample sample;
    double joules;     /* NAN if unknown */
    double idle_watts; /* NAN unless the table gives it */
    char *app;
    size_t source, line; /* which table, from 0, and where in it */
};

/* Starts zeroed. */
struct energy_dataset {
    struct energy_row *rows;
    size_t count, capacity, sources;
    uint64_t groups; /* those for which some table has a column */
};

/* Names by which table_read knows the header. */
extern const char *const energy_table_columns[];

/* As table_read, and leaves out last rows that are no runs. */
int energy_table_read(const char *path, struct table **table, struct error *error);

/* The usage figures for which the table has columns. */
uint64_t energy_table_usage(const struct table *table);

/* Lists in `names` the columns that are neither read nor known to be of no use. Returns how many.
 */
size_t energy_table_unknown_columns(const struct table *table, char *names, size_t size);

/* Appends the table's rows, which must have the figures in the set `usage`. Without an app column,
 * the table's path is their app. Returns 0 or a negative errno. */
int energy_dataset_add_table(struct energy_dataset *dataset, const struct table *table,
                             uint64_t usage, bool needs_joules, struct error *error);

/* Appends `row` with a copy of `app`. Returns 0 or -ENOMEM. */
int energy_dataset_add_row(struct energy_dataset *dataset, struct energy_row row, const char *app);

void energy_dataset_clear(struct energy_dataset *dataset);

#endif
