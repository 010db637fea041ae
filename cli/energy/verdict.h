/* Showing a comparison as text, JSON or Markdown. */
#ifndef CLI_ENERGY_VERDICT_H
#define CLI_ENERGY_VERDICT_H

#include "cli/energy/pricing.h"
#include "predictor/energy/comparison.h"

enum verdict_form {
    VERDICT_AS_TEXT,
    VERDICT_AS_JSON,
    VERDICT_AS_MARKDOWN
};

struct verdict_view {
    enum verdict_form form;
    const struct pricing *pricing;
    const struct energy_runs *runs; /* of both sides */
    const struct energy_comparison *comparison;
    double limit;
    bool is_gate; /* the limit is the user's */
};

/* Returns STATUS_DONE or STATUS_FAILED. */
int verdict_show(const struct verdict_view *view);

/* For a comparison that could not be made. As text, the reason has been shown already. */
void verdict_show_failure(enum verdict_form form, const char *reason);

#endif
