/*
 * Learns from measured frame rates which setting a gesture needs. Below the display's limit, FPS is
 * about proportional to speed, so all that there is to know is their ratio, the yield. Its
 * logarithm is a sum of three: what is usual, how this page differs, and how this gesture does.
 */
#ifndef PREDICTOR_FPS_FEEDBACK_H
#define PREDICTOR_FPS_FEEDBACK_H

#include "predictor/fps/experience.h"

#include <stdbool.h>

/* Zeroed, it knows nothing. */
struct fps_feedback {
    struct fps_experience usual;
    struct fps_experience page; /* all under the first cluster: a heavy page is heavy on any */
    struct fps_attempt {
        enum fps_way way;
        bool modelled;
        double base[FPS_MOST_CLUSTERS];     /* from `usual`, or from a model */
        double expected[FPS_MOST_CLUSTERS]; /* with the page's part */
        struct fps_belief correction;
        struct fps_belief measured[FPS_MOST_CLUSTERS];
        unsigned measurements;
        double surprise; /* at the latest */
    } attempt;           /* the present gesture */
};

void fps_feedback_turn_page(struct fps_feedback *feedback);

/* Starts a gesture. Call fps_feedback_expect next. */
void fps_feedback_begin(struct fps_feedback *feedback, enum fps_way way);

/* Sets the gesture's rate. `predicted` is a model's monotonic FPS for each setting, or NULL. */
void fps_feedback_expect(struct fps_feedback *feedback, const struct fps_machine *machine,
                         double rate_px_s, const double *predicted, double target);

/* `fps` was measured for `seconds` at the setting. */
void fps_feedback_add(struct fps_feedback *feedback, const struct fps_setting *setting, double fps,
                      double seconds, double target);

/* The setting may have been far too slow to measure. This bears only on the present gesture. */
void fps_feedback_doubt(struct fps_feedback *feedback);

/* Returns the cheapest setting that should give `fps`, or else the fastest; or one that nearly does
 * and is far cheaper, for which the caller can make up later. */
size_t fps_feedback_choose(const struct fps_feedback *feedback, const struct fps_machine *machine,
                           double fps);

/* Keeps what the gesture has shown, and returns whether there was anything. */
bool fps_feedback_remember(struct fps_feedback *feedback, double rate_px_s);

#endif
