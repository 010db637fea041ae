#include "predictor/fps/feedback.h"

#include "predictor/fps/search.h"

#include <math.h>

#define PREDICTION_WEIGHT_S 0.15
#define MEMORY_S 0.6

/* Above this the display may be the limit, and the measurement then is only a lower bound. */
#define SATURATED_FPS 55.0

void fps_feedback_begin(struct fps_feedback *feedback, bool same_page)
{
    feedback->measured_weight = fmin(feedback->measured_weight, same_page ? 0.2 : 0.001);
    feedback->predicted_weight = PREDICTION_WEIGHT_S;
}

void fps_feedback_add(struct fps_feedback *feedback, double speed, double fps, double seconds,
                      double target)
{
    if (fps >= SATURATED_FPS && fps >= 0.95 * target)
        fps = fmax(fps, target) * 1.15;
    /* Far from the target, what was believed is simply wrong: let go of it sooner. */
    double surprise = fabs(log(fps / target));
    double kept = exp(-seconds / MEMORY_S - 3 * surprise * surprise);
    feedback->predicted_weight *= kept;
    feedback->measured_weight = feedback->measured_weight * kept + seconds;
    feedback->fps_per_speed +=
        (fps / speed - feedback->fps_per_speed) * seconds / feedback->measured_weight;
}

size_t fps_feedback_choose(const struct fps_feedback *feedback, const struct fps_machine *machine,
                           const double *predicted, double target)
{
    if (feedback->measured_weight == 0)
        return predicted ? fps_search(machine, predicted, target) : fps_machine_fastest(machine);
    double share =
        feedback->predicted_weight / (feedback->predicted_weight + feedback->measured_weight);
    double fps[FPS_MOST_SETTINGS];
    for (size_t i = 0; i < machine->setting_count; i++) {
        fps[i] = feedback->fps_per_speed * machine->settings[i].speed;
        if (predicted)
            fps[i] += (predicted[i] - fps[i]) * share;
    }
    return fps_search(machine, fps, target);
}
