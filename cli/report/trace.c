#include "cli/report/trace.h"

#include "common/macros.h"

#include <math.h>

enum track {
    TRACK_MAIN = 1,
    TRACK_SERVER
};

struct tracer {
    json_t *events;
    int process;
};

static json_int_t microseconds(double seconds)
{
    return llround(fmin(fmax(seconds, 0), 1e9) * 1e6);
}

/* Ids are unique in the whole trace, as those of processes and threads are on a machine. */
static int thread_of(const struct tracer *tracer, enum track track)
{
    return tracer->process + (int)track;
}

static void add_name(const struct tracer *tracer, const char *what, enum track track,
                     const char *name)
{
    json_array_append_new(tracer->events,
                          json_pack("{ss ss si si s{ss}}", "ph", "M", "name", what, "pid",
                                    tracer->process, "tid", thread_of(tracer, track), "args",
                                    "name", name));
}

/* Takes over `details`. */
static void add_slice(const struct tracer *tracer, enum track track, const char *name,
                      double start_s, double end_s, json_t *details)
{
    json_int_t start = microseconds(start_s), end = microseconds(end_s);
    json_array_append_new(tracer->events,
                          json_pack("{ss ss si si sI sI so}", "ph", "X", "name", name, "pid",
                                    tracer->process, "tid", thread_of(tracer, track), "ts", start,
                                    "dur", MAX(end - start, 0), "args", details));
}

static void add_counter(const struct tracer *tracer, const char *name, double at_s, double value)
{
    json_array_append_new(tracer->events, json_pack("{ss ss si sI s{sf}}", "ph", "C", "name", name,
                                                    "pid", tracer->process, "ts",
                                                    microseconds(at_s), "args", "value", value));
}

/* Times in a report are rounded, and Perfetto drops a slice that reaches into the next one. */
static double next_start(const json_t *items, size_t index, const char *key)
{
    const json_t *next = json_array_get(items, index + 1);
    return next ? json_number_at(next, key) : INFINITY;
}

static void trace_offload(const struct tracer *tracer, const json_t *report)
{
    add_name(tracer, "process_name", TRACK_MAIN, json_text_at(report, "program"));
    add_name(tracer, "thread_name", TRACK_MAIN, "here");
    add_name(tracer, "thread_name", TRACK_SERVER, "server");
    size_t index;
    json_t *timeline = json_object_get(report, "timeline"), *step;
    json_array_foreach (timeline, index, step) {
        double at_s = json_number_at(step, "at_s");
        double end_s = fmin(at_s + json_number_at(report, "timeline_step_s"),
                            next_start(timeline, index, "at_s"));
        for (enum track track = TRACK_MAIN; track <= TRACK_SERVER; track++) {
            json_int_t launches = json_count_at(step, track == TRACK_MAIN ? "local" : "remote");
            if (launches > 0)
                add_slice(tracer, track, "launches", at_s, end_s,
                          json_pack("{sI}", "launches", launches));
        }
        add_counter(tracer, "bandwidth, MB/s", at_s,
                    json_number_at(step, "link_bytes_per_s") / 1e6);
    }
}

/* A counter keeps its value, so NULL is for the time between gestures. */
static void add_setting(const struct tracer *tracer, double at_s, const json_t *gesture)
{
    add_counter(tracer, "FPS", at_s, json_number_at(gesture, "fps"));
    add_counter(tracer, "frequency, MHz", at_s, json_number_at(gesture, "khz") / 1e3);
}

static void trace_browser(const struct tracer *tracer, const json_t *report)
{
    add_name(tracer, "process_name", TRACK_MAIN, "browser");
    add_name(tracer, "thread_name", TRACK_MAIN, "gestures");
    json_t *gestures = json_object_get(report, "gestures"), *gesture;
    size_t index;
    double origin_s = json_number_at(json_array_get(gestures, 0), "start_s");
    json_array_foreach (gestures, index, gesture) {
        double at_s = json_number_at(gesture, "start_s") - origin_s;
        double next_s = next_start(gestures, index, "start_s") - origin_s;
        double end_s = fmin(at_s + json_number_at(gesture, "seconds"), next_s);
        add_slice(tracer, TRACK_MAIN, json_text_at(gesture, "kind"), at_s, end_s,
                  json_incref(gesture));
        add_setting(tracer, at_s, gesture);
        if (microseconds(end_s) < microseconds(next_s))
            add_setting(tracer, end_s, NULL);
    }
}

static void trace_energy(const struct tracer *tracer, const json_t *report)
{
    add_name(tracer, "process_name", TRACK_MAIN, "energy");
    add_name(tracer, "thread_name", TRACK_MAIN, "command");
    add_slice(tracer, TRACK_MAIN, "run", 0, json_number_at(report, "duration_s"),
              json_pack("{sf sO}", "estimated_joules", json_number_at(report, "joules"), "shares",
                        json_object_get(report, "shares")));
}

void report_write_trace(FILE *stream, const json_t *reports)
{
    static void (*const tracers[])(const struct tracer *,
                                   const json_t *) = {[REPORT_OFFLOAD] = trace_offload,
                                                      [REPORT_BROWSER] = trace_browser,
                                                      [REPORT_ENERGY] = trace_energy};
    json_auto_t *events = json_array();
    size_t index;
    json_t *report;
    json_array_foreach (reports, index, report) {
        enum report_kind kind = report_kind(report);
        if (kind != REPORT_KINDS)
            tracers[kind](&(struct tracer){events, 10 * ((int)index + 1)}, report);
    }
    json_auto_t *trace = json_pack("{sO ss}", "traceEvents", events, "displayTimeUnit", "ms");
    json_dumpf(trace, stream, JSON_COMPACT | JSON_REAL_PRECISION(10));
    fputc('\n', stream);
}
