#include "cli/browser/summary.h"

#include "common/json.h"
#include "common/text.h"
#include "predictor/fps/gesture.h"

#include <math.h>
#include <string.h>

struct totals {
    size_t count;
    double rate_px_s;
    size_t drawn; /* gestures that had frames to draw, over which the next two are summed */
    double fps;
    double violation;
    double stalled_s;
    json_t *settings; /* counts by name */
};

static void add_gesture(struct totals *totals, const json_t *gesture)
{
    totals->count++;
    totals->rate_px_s += json_number_at(gesture, "rate_px_s");
    double fps = json_number_at(gesture, "fps");
    totals->stalled_s += json_number_at(gesture, "stalled_s");
    if (fps > 0 || json_number_at(gesture, "stalled_s") > 0) {
        totals->drawn++;
        totals->fps += fps;
        totals->violation += fmax(0, 1 - fps / json_number_at(gesture, "target_fps"));
    }
    const char *cluster = json_string_value(json_object_get(gesture, "cluster"));
    char name[64] = "left to the governor";
    if (cluster)
        snprintf(name, sizeof name, "on %.24s at %.0f MHz", cluster,
                 json_number_at(gesture, "khz") / 1e3);
    text_make_printable(name);
    json_object_set_new_nocheck(totals->settings, name,
                                json_real(json_number_at(totals->settings, name) + 1));
}

static void print_totals(FILE *stream, const char *kind, const struct totals *totals)
{
    fprintf(stream, "  %s: %zu at %.0f px/s", kind, totals->count,
            totals->rate_px_s / (double)totals->count);
    if (totals->drawn > 0)
        fprintf(stream, ", %.0f FPS, %.1f%% short of the target",
                totals->fps / (double)totals->drawn,
                100 * totals->violation / (double)totals->drawn);
    if (totals->stalled_s > 0)
        fprintf(stream, ", stalled for %.1f s", totals->stalled_s);
    fputc('\n', stream);
    const char *name;
    const json_t *count;
    json_object_foreach (totals->settings, name, count)
        fprintf(stream, "    %.0f %s\n", json_number_value(count), name);
}

void browser_summary_print(FILE *stream, const json_t *report)
{
    const json_t *gestures = json_object_get(report, "gestures");
    size_t count = json_array_size(gestures);
    fprintf(stream, "browser: %zu gesture%s\n", count, count == 1 ? "" : "s");
    if (json_count_at(report, "gestures_omitted") > 0)
        fprintf(stream, "  after %.0f that the report no longer holds\n",
                json_number_at(report, "gestures_omitted"));
    for (size_t kind = 0; kind < FPS_GESTURE_COUNT; kind++) {
        struct totals totals = {.settings = json_object()};
        for (size_t i = 0; i < count; i++) {
            const json_t *gesture = json_array_get(gestures, i);
            const char *name = json_string_value(json_object_get(gesture, "kind"));
            if (name && strcmp(name, fps_gesture_names[kind]) == 0)
                add_gesture(&totals, gesture);
        }
        if (totals.count > 0)
            print_totals(stream, fps_gesture_names[kind], &totals);
        json_decref(totals.settings);
    }
}
