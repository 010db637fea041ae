#include "preload/browser/report.h"

#include "common/clock.h"
#include "common/json.h"
#include "common/log.h"

#include <math.h>
#include <string.h>

#define VERSION 1
#define MOST_GESTURES 10000

static void append_line(struct report *report, enum setting destination, const json_t *value)
{
    const char *path = settings_get(report->settings, destination);
    if (!path)
        return;
    int status = json_append_line(path, value);
    if (status < 0 && !report->warned)
        log_warn("cannot write to \"%s\": %s", path, strerror(-status));
    report->warned |= status < 0;
}

static double to_tenths(double value)
{
    return round(value * 10) / 10;
}

static double to_seconds(uint64_t ns)
{
    return round(clock_seconds(ns) * 1000) / 1000;
}

static json_t *list_yields(const struct steering_course *course)
{
    json_t *names = json_array();
    for (size_t i = 0; i < YIELD_COUNT; i++) {
        if (course->yielded[i] && yield_names[i])
            json_array_append_new(names, json_string(yield_names[i]));
    }
    return names;
}

void report_gesture(struct report *report, const struct gesture_tracker *tracker,
                    const struct steering *steering, const struct fps_setting *setting,
                    uint64_t end_ns)
{
    const struct gesture *gesture = &tracker->gesture;
    const struct steering_course *course = &steering->course;
    const struct fps_machine *machine = &steering->config->placement.machine;
    const char *kind = fps_gesture_names[fps_way_gesture(gesture->way)];
    const char *cluster = setting ? machine->clusters[setting->cluster].name : NULL;
    double rate_px_s = gesture_mean_rate(gesture);
    double fps = frames_per_second(&tracker->frames);
    log_info("%s at %.0f px/s: %.0f FPS, on %s at %u MHz", kind, rate_px_s, fps,
             cluster ? cluster : "any cluster", setting ? setting->khz / 1000 : 0);

    json_auto_t *item = json_pack(
        "{si ss sf sf ss? si sf si sf sf sb si sI sI ss sf so}", "version", VERSION, "kind", kind,
        "rate_px_s", to_tenths(rate_px_s), "fps", to_tenths(fps), "cluster", cluster, "khz",
        setting ? (int)setting->khz : 0, "target_fps", to_tenths(course->target_fps), "frames",
        (int)frames_count(&tracker->frames), "start_s", to_seconds(gesture->start_ns), "seconds",
        to_seconds(end_ns - gesture->start_ns), "predicted", course->modelled, "changes",
        (int)course->changes, "decision_us", (json_int_t)(course->decision_ns / NS_PER_US),
        "change_us", (json_int_t)(course->change_ns / NS_PER_US), "input",
        fps_way_names[gesture->way], "stalled_s", to_seconds(frames_stalled_ns(&tracker->frames)),
        "yielded", list_yields(course));
    append_line(report, SETTING_GESTURE_LOG, item);

    if (!settings_get(report->settings, SETTING_REPORT))
        return;
    if (!report->gestures)
        report->gestures = json_array();
    json_object_del(item, "version");
    json_array_append(report->gestures, item);
    if (json_array_size(report->gestures) > MOST_GESTURES) {
        json_array_remove(report->gestures, 0);
        report->omitted++;
    }
}

void report_write(struct report *report)
{
    json_auto_t *line =
        json_pack("{si ss si so sI}", "version", VERSION, "library", "browser", "pid", getpid(),
                  "gestures", report->gestures ? TAKE(report->gestures) : json_array(),
                  "gestures_omitted", (json_int_t)report->omitted);
    append_line(report, SETTING_REPORT, line);
}
