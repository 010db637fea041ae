#include "preload/browser/steering.h"

#include "common/clock.h"
#include "common/log.h"
#include "predictor/fps/search.h"
#include "preload/browser/chromium/watcher.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define RENEWAL_NS (CONFIG_LAPSE_MS / 3 * NS_PER_MS)

/* A smaller change of rate is not worth a new prediction. */
#define RATE_CHANGE 0.25

/* Frames that are owed, or in hand, are evened out over this long, by aiming up to this much above
 * or below the target. Any beyond that are written off. */
#define CATCH_UP_S 0.8
#define MOST_CATCH_UP 0.25
#define MOST_EASING 0.15

/* If so much more speed brings so little, something other than the CPU holds the page back. */
#define FUTILE_SPEED_UP 2.0
#define FUTILE_GAIN 1.1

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

static void give_up(struct steering *steering, const char *cause)
{
    steering->course.given_up = YIELD_REFUSED;
    steering->course.yielded[YIELD_REFUSED] = true;
    if (!steering->warned)
        log_warn("%s; gestures run as usual while that lasts", cause);
    steering->warned = true;
    release(steering);
}

static void hold(struct steering *steering, const struct fps_setting *setting)
{
    struct placement *placement = &steering->config->placement;
    struct steering_course *course = &steering->course;
    bool is_new = setting != placement->held;
    account(steering);
    struct error error;
    int status = placement_hold(placement, steering->crew, setting, &error);
    if (status < 0)
        give_up(steering, error.message);
    if (status <= 0)
        return;
    course->changes += is_new;
    course->renewed_ns = course->held_since_ns;
    course->change_ns = MAX(course->change_ns, clock_now_ns() - course->held_since_ns);
}

/* A lease lapses when the browser has been stopped, which is no fault. */
static void renew(struct steering *steering, uint64_t now_ns)
{
    const struct placement *placement = &steering->config->placement;
    if (!placement->held || now_ns < steering->course.renewed_ns + RENEWAL_NS)
        return;
    steering->course.renewed_ns = now_ns;
    int status = hwctl_check(placement->hwctl);
    if (status == -ETIME)
        release(steering);
    else if (status < 0)
        give_up(steering, hwctl_message(placement->hwctl));
}

static void begin(struct steering *steering, enum fps_way way)
{
    const struct fps_model *model = steering->config->model;
    struct steering_course *course = &steering->course;
    course->begun = true;
    course->modelled = model && model->gestures[fps_way_gesture(way)].trained;
    course->page = watcher_page();
    fps_feedback_begin(&steering->feedback, way);
    placement_read_limits(&steering->config->placement);
}

static void expect(struct steering *steering, enum fps_gesture kind, double rate_px_s)
{
    const struct browser_config *config = steering->config;
    const struct fps_machine *machine = &config->placement.machine;
    struct steering_course *course = &steering->course;
    if (fabs(rate_px_s - course->expected_rate) < RATE_CHANGE * course->expected_rate)
        return;
    course->expected_rate = rate_px_s;
    if (course->modelled)
        fps_model_predict_all(&config->model->gestures[kind], &course->page, rate_px_s, machine,
                              course->predicted);
    fps_feedback_expect(&steering->feedback, machine, rate_px_s,
                        course->modelled ? course->predicted : NULL, course->target_fps);
}

static bool is_futile(struct steering_course *course, double speed, double fps)
{
    struct shortfall *first = &course->first_short;
    if (fps >= course->target_fps)
        *first = (struct shortfall){0};
    else if (first->speed == 0)
        *first = (struct shortfall){speed, fps};
    return first->speed > 0 && speed >= FUTILE_SPEED_UP * first->speed &&
           fps < FUTILE_GAIN * first->fps;
}

static void even_out(struct steering_course *course, const struct frames *frames)
{
    double target = course->target_fps;
    double owed = frames_owed(frames, target);
    course->extra_fps =
        fmin(fmax(course->extra_fps + (owed - course->owed) / CATCH_UP_S, -MOST_EASING * target),
             MOST_CATCH_UP * target);
    course->owed = owed;
}

static void learn(struct steering *steering, struct frames *frames)
{
    struct steering_course *course = &steering->course;
    const struct fps_setting *held = steering->config->placement.held;
    double target = course->target_fps, fps, seconds;
    if (!held || !frames_measure(frames, target, &fps, &seconds))
        return;
    log_debug("%.0f FPS on cluster %zu at %u MHz", fps, held->cluster, held->khz / 1000);
    fps_feedback_add(&steering->feedback, held, fps, seconds, target);
    even_out(course, frames);
    if (is_futile(course, held->speed, fps))
        course->given_up = YIELD_NO_GAIN;
}

static const struct fps_setting *choose(const struct steering *steering)
{
    const struct fps_machine *machine = &steering->config->placement.machine;
    const struct steering_course *course = &steering->course;
    return &machine->settings[steering->config->policy == POLICY_PAPER
                                  ? fps_search(machine, course->predicted, course->target_fps)
                                  : fps_feedback_choose(&steering->feedback, machine,
                                                        course->target_fps + course->extra_fps)];
}

/* Where frames stop under our setting, the page may have ended, or be far too slow for it. */
static void yield(struct steering *steering, enum yield reason)
{
    struct steering_course *course = &steering->course;
    if (reason == YIELD_STILL && steering->config->placement.held)
        fps_feedback_doubt(&steering->feedback);
    course->yielded[reason] = true;
    release(steering);
}

void steering_update(struct steering *steering, struct gesture_tracker *tracker, uint64_t now_ns)
{
    const struct browser_config *config = steering->config;
    struct steering_course *course = &steering->course;
    enum fps_gesture kind = fps_way_gesture(tracker->gesture.way);
    double rate_px_s = gesture_recent_rate(&tracker->gesture);
    course->target_fps = fps_targets_get(&config->targets, kind, rate_px_s);
    if (config->policy == POLICY_OBSERVE)
        return;
    renew(steering, now_ns);
    if (!course->begun)
        begin(steering, tracker->gesture.way);
    if (config->policy == POLICY_PAPER && !course->modelled)
        return;
    neighbours_watch(&steering->courtesy.neighbours, &config->placement, steering->crew, now_ns);
    expect(steering, kind, rate_px_s);
    if (config->policy == POLICY_AUTO)
        learn(steering, &tracker->frames);
    const struct fps_setting *setting = choose(steering);
    enum yield reason = course->given_up ? course->given_up
                                         : courtesy_check(&steering->courtesy, tracker,
                                                          steering->crew, setting->cluster, now_ns);
    course->decision_ns = MAX(course->decision_ns, clock_now_ns() - now_ns);
    if (reason) {
        yield(steering, reason);
        return;
    }
    if (setting != config->placement.held)
        frames_restart_window(&tracker->frames);
    hold(steering, setting);
}

void steering_note_navigation(struct steering *steering, uint64_t time_ns)
{
    courtesy_note_navigation(&steering->courtesy, time_ns);
    fps_feedback_turn_page(&steering->feedback);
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

bool steering_reset(struct steering *steering, const struct gesture *gesture)
{
    bool learnt = steering->course.begun && steering->course.given_up != YIELD_NO_GAIN &&
                  fps_feedback_remember(&steering->feedback, gesture_mean_rate(gesture));
    memset(&steering->course, 0, sizeof steering->course);
    return learnt;
}
