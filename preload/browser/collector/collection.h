/* Fills a folder of samples from a folder of pages, and goes on where an earlier run stopped. */
#ifndef PRELOAD_BROWSER_COLLECTOR_COLLECTION_H
#define PRELOAD_BROWSER_COLLECTOR_COLLECTION_H

#include "preload/browser/collector/plan.h"
#include "preload/browser/collector/rig.h"

/* The caller sets the first group of members, and zeroes the rest. */
struct collection {
    const char *pages_folder;
    const char *output;
    const char *touch;
    const char *program;
    char **flags;
    struct plan_rates rates;
    uint64_t per_page;
    double seconds;
    double minutes;

    struct placement placement;
    struct fps_samples samples;
    json_t *page_names;
    struct rig rig;
    uint64_t start_ns;
    size_t taken; /* in this run */
    size_t pages_failed;
};

/* The library must be in LD_PRELOAD. Returns 0 or a negative errno; clear it either way. */
int collection_run(struct collection *collection, const struct settings *settings,
                   struct error *error);

size_t collection_samples_left(const struct collection *collection);

void collection_clear(struct collection *collection);

#endif
