#include "predictor/fps/feedback.h"

#include "predictor/fps/search.h"

#include <math.h>
#include <string.h>

/* Before any gesture: an ordinary page takes 10 ms for a frame at the fastest setting. */
#define PRIOR ((struct fps_belief){log(100), 0.002})

/* How many seconds of measurement it takes to outweigh the belief that a page is a usual one, and
 * that a gesture goes as expected. */
#define USUAL_PAGE_S 0.2
#define USUAL_GESTURE_S 0.2
#define GESTURE_MEMORY_S 0.8

/* Above this the display may be the limit, and the measurement then is only a lower bound. */
#define SATURATED_FPS 55.0
#define BEYOND_SATURATION 1.15

void fps_feedback_turn_page(struct fps_feedback *feedback)
{
    memset(&feedback->page, 0, sizeof feedback->page);
}

void fps_feedback_begin(struct fps_feedback *feedback, enum fps_way way)
{
    feedback->attempt = (struct fps_attempt){.way = way, .correction.seconds = USUAL_GESTURE_S};
}

/* A model's yield is taken where it matters: at the cluster's first setting to reach the target. */
static double modelled_yield(const struct fps_machine *machine, size_t cluster,
                             const double *predicted, double target)
{
    size_t at = machine->clusters[cluster].first_setting;
    size_t last = at + machine->clusters[cluster].setting_count - 1;
    while (at < last && predicted[at] < target)
        at++;
    return log(fmax(predicted[at], 1) / machine->settings[at].speed);
}

static double usual_yield(const struct fps_feedback *feedback, struct fps_situation situation)
{
    return fps_experience_recall(&feedback->usual, situation, PRIOR).mean;
}

void fps_feedback_expect(struct fps_feedback *feedback, const struct fps_machine *machine,
                         double rate_px_s, const double *predicted, double target)
{
    struct fps_attempt *attempt = &feedback->attempt;
    attempt->modelled = predicted;
    struct fps_belief page =
        fps_experience_recall(&feedback->page, (struct fps_situation){attempt->way, rate_px_s, 0},
                              (struct fps_belief){0, USUAL_PAGE_S});
    for (size_t i = 0; i < machine->cluster_count; i++) {
        attempt->base[i] =
            predicted ? modelled_yield(machine, i, predicted, target)
                      : usual_yield(feedback, (struct fps_situation){attempt->way, rate_px_s, i});
        attempt->expected[i] = attempt->base[i] + page.mean;
    }
}

void fps_feedback_add(struct fps_feedback *feedback, const struct fps_setting *setting, double fps,
                      double seconds, double target)
{
    struct fps_attempt *attempt = &feedback->attempt;
    double expected = attempt->expected[setting->cluster];
    double believed = expected + attempt->correction.mean;
    double yield = log(fps / setting->speed);
    if (fps >= SATURATED_FPS && fps >= 0.95 * target)
        yield = fmax(believed, log(fmax(fps, target) * BEYOND_SATURATION / setting->speed));
    /* After a large surprise, what was believed is simply wrong: let go of it sooner. */
    double surprise = yield - believed;
    attempt->correction.seconds *= exp(-seconds / GESTURE_MEMORY_S - 3 * surprise * surprise);
    fps_belief_add(&attempt->correction, (struct fps_belief){yield - expected, seconds});
    fps_belief_add(&attempt->measured[setting->cluster], (struct fps_belief){yield, seconds});
}

void fps_feedback_doubt(struct fps_feedback *feedback)
{
    feedback->attempt.correction =
        (struct fps_belief){feedback->attempt.correction.mean - M_LN2, 0};
}

size_t fps_feedback_choose(const struct fps_feedback *feedback, const struct fps_machine *machine,
                           double fps)
{
    const struct fps_attempt *attempt = &feedback->attempt;
    double likely[FPS_MOST_SETTINGS];
    for (size_t i = 0; i < machine->setting_count; i++) {
        const struct fps_setting *setting = &machine->settings[i];
        likely[i] =
            setting->speed * exp(attempt->expected[setting->cluster] + attempt->correction.mean);
    }
    return fps_search(machine, likely, fps);
}

bool fps_feedback_remember(struct fps_feedback *feedback, double rate_px_s)
{
    const struct fps_attempt *attempt = &feedback->attempt;
    bool any = false;
    for (size_t i = 0; i < FPS_MOST_CLUSTERS; i++) {
        struct fps_situation situation = {attempt->way, rate_px_s, i};
        struct fps_belief measured = attempt->measured[i];
        if (measured.seconds == 0)
            continue;
        fps_experience_add(&feedback->usual, situation, measured);
        measured.mean -= attempt->modelled ? attempt->base[i] : usual_yield(feedback, situation);
        situation.cluster = 0;
        fps_experience_add(&feedback->page, situation, measured);
        any = true;
    }
    return any;
}
