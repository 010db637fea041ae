/* Which pages to collect from, and which samples to take on each. The same on every run. */
#ifndef PRELOAD_BROWSER_COLLECTOR_PLAN_H
#define PRELOAD_BROWSER_COLLECTOR_PLAN_H

#include "predictor/fps/samples.h"

struct plan_rates {
    double px_s[32];
    size_t count;
};

/* Takes numbers separated by commas. Returns 0 or -EINVAL. */
int plan_parse_rates(const char *text, struct plan_rates *rates);

/* Returns the sorted names of the folder's HTML files, and of its subfolders' index.html, as a
 * JSON list; or NULL. */
json_t *plan_list_pages(const char *folder, struct error *error);

/* Gives the page's sample number `index`, without its `page` and `fps`. Any run of samples is
 * spread evenly over gestures, rates and settings, and two in 16 repeat others to show the noise.
 */
struct fps_sample plan_sample(const struct fps_machine *machine, const struct plan_rates *rates,
                              const char *page_name, size_t index);

#endif
