/* What the browser library goes by when it chooses a setting. */
#ifndef PREDICTOR_FPS_POLICY_H
#define PREDICTOR_FPS_POLICY_H

enum browser_policy {
    POLICY_AUTO,    /* experience, or a model if there is one, corrected by measured FPS */
    POLICY_PAPER,   /* the model alone */
    POLICY_OBSERVE, /* only measures */
};

/* In order, then NULL. */
static const char *const browser_policy_names[] = {"auto", "paper", "observe", 0};

#endif
