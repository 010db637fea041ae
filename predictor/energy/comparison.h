/* The verdict on two sets of runs, and what caused the change. */
#ifndef PREDICTOR_ENERGY_COMPARISON_H
#define PREDICTOR_ENERGY_COMPARISON_H

#include "predictor/energy/model.h"
#include "predictor/energy/record.h"
#include "predictor/energy/statistics.h"

enum {
    ENERGY_BEFORE,
    ENERGY_AFTER,
    ENERGY_SIDES
};

enum energy_verdict {
    ENERGY_PASSED,
    ENERGY_ROSE,
    ENERGY_CANNOT_TELL
};

struct energy_question {
    const struct energy_model *model;
    double idle_watts; /* NAN for the model's own */
    double limit;      /* the share by which energy may grow */
    bool is_paired;    /* the sides' runs took turns */
};

/* Means over one side's runs. */
struct energy_side {
    struct moments joules;
    double calls, parts[ENERGY_PART_COUNT], amounts[ENERGY_PART_COUNT];
};

struct energy_comparison {
    struct energy_side sides[ENERGY_SIDES];
    struct change change;
    enum energy_verdict verdict;
    bool is_settled; /* more runs would not change the verdict */
    double part_changes[ENERGY_PART_COUNT];
    int causes[ENERGY_PART_COUNT], cause_count; /* the parts that changed, largest first */
    struct energy_estimate doubts;              /* only its reasons for less trust, over all runs */
};

/* Each side needs a run. Returns 0, or -EINVAL if they cannot be compared. */
int energy_compare(const struct energy_question *question,
                   const struct energy_runs runs[ENERGY_SIDES],
                   struct energy_comparison *comparison, struct error *error);

#endif
