/*
 * Corrects predictions with measured frame rates. Below the display's limit, FPS is about
 * proportional to speed, so one measurement says something about every setting. A model's
 * predictions count as an earlier measurement, and fade as later ones come in.
 */
#ifndef PREDICTOR_FPS_FEEDBACK_H
#define PREDICTOR_FPS_FEEDBACK_H

#include "predictor/fps/machine.h"

#include <stdbool.h>

/* For one kind of gesture. Zeroed, it knows nothing. Weights are in seconds of measurement. */
struct fps_feedback {
    double fps_per_speed;
    double measured_weight;
    double predicted_weight;
};

/* A gesture starts. Earlier ones still count, though for less, and hardly at all on another page.
 */
void fps_feedback_begin(struct fps_feedback *feedback, bool same_page);

/* `fps` was measured for `seconds` at the setting's speed. */
void fps_feedback_add(struct fps_feedback *feedback, double speed, double fps, double seconds,
                      double target);

/* Returns the setting to use. `predicted` has a monotonic value for each setting, or is NULL. */
size_t fps_feedback_choose(const struct fps_feedback *feedback, const struct fps_machine *machine,
                           const double *predicted, double target);

#endif
