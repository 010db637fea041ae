#include "predictor/fps/feedback.h"

#include "predictor/fps/search.h"

#include <math.h>
#include <string.h>

/* Before any gesture: an ordinary page takes 10 ms for a frame at the fastest setting. */
#define PRIOR ((struct fps_belief){log(100), 0.002})

/* How many seconds of measurement it takes to outweigh the belief that a page is a usual one, and
 * that a gesture goes as expected. Power rises faster than speed, so chasing noise is costly. */
#define USUAL_PAGE_S 0.2
#define USUAL_GESTURE_S 0.7
#define GESTURE_MEMORY_S 2.0

/* A gesture's first frames also pay for whatever the browser had put off until then. */
#define FIRST_WEIGHT 0.3

/* A setting may fall this far short, if each 1% of that saves 3.5% of the power. */
#define MOST_SHORTFALL 0.08
#define SHORTFALL_PRICE 3.5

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
    /* After a large surprise, or two alike, what was believed is wrong: let go of it sooner. */
    double weight = attempt->measurements++ ? 1 : FIRST_WEIGHT;
    double surprise = weight * (yield - believed);
    double disbelief = surprise * surprise + 4 * fmax(surprise * attempt->surprise, 0);
    attempt->correction.seconds *= exp(-seconds / GESTURE_MEMORY_S - disbelief);
    attempt->surprise = surprise;
    seconds *= weight;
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
    size_t enough = fps_search(machine, likely, fps);
    size_t nearly = fps_search(machine, likely, (1 - MOST_SHORTFALL) * fps);
    double saving = log(machine->settings[enough].power / machine->settings[nearly].power);
    double shortfall = 1 - likely[nearly] / fps;
    return fps < SATURATED_FPS && saving > SHORTFALL_PRICE * shortfall ? nearly : enough;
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
