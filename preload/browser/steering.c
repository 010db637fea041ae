#include "preload/browser/steering.h"

#include "common/clock.h"
#include "common/log.h"
#include "preload/browser/chromium/watcher.h"

#include <math.h>
#include <string.h>

/* A smaller change of rate is not worth running the network again. */
#define RATE_CHANGE 0.15

static void account(struct steering *steering)
{
    const struct placement *placement = &steering->config->placement;
    struct steering_course *course = &steering->course;
    uint64_t now_ns = clock_now_ns();
    if (placement->held)
        course->held_ns[placement->held - placement->machine.settings] +=
            now_ns - course->held_since_ns;
    course->held_since_ns = now_ns;
}

static void release(struct steering *steering)
{
    account(steering);
    placement_release(&steering->config->placement);
}

static void hold(struct steering *steering, const struct fps_setting *setting)
{
    struct steering_course *course = &steering->course;
    account(steering);
    struct error error;
    if (placement_hold(&steering->config->placement, getpid(), setting, &error) < 0) {
        course->abandoned = true;
        if (!steering->warned)
            log_warn("%s; gestures run as usual while that lasts", error.message);
        steering->warned = true;
        return;
    }
    course->changes++;
    course->change_ns = MAX(course->change_ns, clock_now_ns() - course->held_since_ns);
}

static void begin(struct steering *steering, enum fps_gesture kind)
{
    steering->course.begun = true;
    unsigned page_number = watcher_page(&steering->course.page);
    fps_feedback_begin(&steering->feedback[kind], page_number == steering->page_numbers[kind]);
    steering->page_numbers[kind] = page_number;
}

/* Returns NULL without a model for this kind of gesture. */
static const double *predict(struct steering *steering, enum fps_gesture kind, double rate_px_s)
{
    const struct browser_config *config = steering->config;
    struct steering_course *course = &steering->course;
    if (!config->model || !config->model->gestures[kind].trained)
        return NULL;
    if (fabs(rate_px_s - course->predicted_rate) >= RATE_CHANGE * course->predicted_rate) {
        course->predicted_rate = rate_px_s;
        fps_model_predict_all(&config->model->gestures[kind], &course->page, rate_px_s,
                              &config->placement.machine, course->predicted);
    }
    return course->predicted;
}

/*
 * Input that moves nothing says nothing about speed, so the machine goes back to its governor. If
 * the page was in truth too slow to draw at all, that also gets it drawing again; those frames are
 * taken to come from the fastest setting, so the next one errs on the fast side.
 */
static void learn(struct steering *steering, struct gesture_tracker *tracker, uint64_t now_ns)
{
    struct steering_course *course = &steering->course;
    const struct placement *placement = &steering->config->placement;
    double fps;
    double seconds;
    enum frames_verdict verdict =
        frames_judge(&tracker->frames, now_ns, course->target_fps, &fps, &seconds);
    if (verdict == FRAMES_NO_NEWS)
        return;
    course->unmoved = verdict == FRAMES_UNMOVED;
    if (course->unmoved)
        return;
    const struct fps_machine *machine = &placement->machine;
    const struct fps_setting *setting =
        placement->held ? placement->held : &machine->settings[fps_machine_fastest(machine)];
    fps_feedback_add(&steering->feedback[tracker->gesture.kind], setting->speed, fps, seconds,
                     course->target_fps);
}

void steering_update(struct steering *steering, struct gesture_tracker *tracker, uint64_t now_ns)
{
    const struct browser_config *config = steering->config;
    struct steering_course *course = &steering->course;
    enum fps_gesture kind = tracker->gesture.kind;
    double rate_px_s = gesture_recent_rate(&tracker->gesture);
    course->target_fps = fps_targets_get(&config->targets, kind, rate_px_s);
    if (config->policy == POLICY_OBSERVE || course->abandoned)
        return;
    if (!course->begun)
        begin(steering, kind);
    if (config->policy == POLICY_AUTO)
        learn(steering, tracker, now_ns);
    const double *predicted = predict(steering, kind, rate_px_s);
    if (course->unmoved || (!predicted && config->policy == POLICY_PAPER)) {
        release(steering);
        return;
    }
    const struct fps_machine *machine = &config->placement.machine;
    const struct fps_setting *setting = &machine->settings[fps_feedback_choose(
        &steering->feedback[kind], machine, predicted, course->target_fps)];
    course->decision_ns = MAX(course->decision_ns, clock_now_ns() - now_ns);
    if (setting != config->placement.held) {
        hold(steering, setting);
        frames_restart_window(&tracker->frames);
    }
}

const struct fps_setting *steering_finish(struct steering *steering)
{
    release(steering);
    const uint64_t *held_ns = steering->course.held_ns;
    size_t longest = 0;
    for (size_t i = 1; i < FPS_MOST_SETTINGS; i++) {
        if (held_ns[i] > held_ns[longest])
            longest = i;
    }
    return held_ns[longest] ? &steering->config->placement.machine.settings[longest] : NULL;
}

void steering_reset(struct steering *steering)
{
    memset(&steering->course, 0, sizeof steering->course);
}
