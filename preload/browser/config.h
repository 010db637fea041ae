/* All that is read before the browser starts: settings, targets, the machine and the model. */
#ifndef PRELOAD_BROWSER_CONFIG_H
#define PRELOAD_BROWSER_CONFIG_H

#include "predictor/fps/model.h"
#include "predictor/fps/policy.h"
#include "predictor/fps/targets.h"
#include "preload/browser/placement.h"

/* A lease lapses this long after it was last renewed. */
#define CONFIG_LAPSE_MS 600

struct browser_config {
    enum family family;
    struct settings *settings;
    enum browser_policy policy;
    struct fps_targets targets;
    struct placement placement; /* open unless the policy is to observe */
    struct fps_model *model;    /* or NULL */
};

/* Does without whatever is unusable, and says so. Returns 0 or -ENOMEM. */
int browser_config_load(struct browser_config *config, enum family family, const char *program);

#endif
