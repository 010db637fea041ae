#include "cli/report/page.h"

#include "cli/report/energy_summary.h"
#include "cli/report/html.h"
#include "cli/report/offload_summary.h"
#include "common/macros.h"

#include <math.h>

#define MOST_TIMELINES 20

static void write_kernel(FILE *page, const json_t *kernel)
{
    size_t index;
    json_t *reason;
    AUTO_FREE char *time = offload_summary_time(kernel);
    json_array_foreach (json_object_get(kernel, "reasons"), index, reason) {
        html_text(page, "<tr><td>", index ? "" : json_text_at(kernel, "name"), "");
        fprintf(page, "<td class=number>%" JSON_INTEGER_FORMAT "<td>%s",
                json_count_at(reason, "launches"), ran_on_server(reason) ? "server" : "here");
        AUTO_FREE char *why = offload_summary_why(reason);
        html_text(page, "<td>", why ? why : "", "<td class=number>");
        html_text(page, "", index == 0 && time ? time : "", "\n");
    }
}

static void write_timeline(FILE *page, const json_t *report)
{
    const json_t *timeline = json_object_get(report, "timeline"), *step;
    size_t count = json_array_size(timeline), index;
    AUTO_FREE struct bar *launches = calloc(count + 1, sizeof *launches);
    AUTO_FREE struct bar *link = calloc(count + 1, sizeof *link);
    if (!launches || !link || count == 0)
        return;
    double seconds = json_number_at(report, "timeline_step_s"),
           end_s = json_number_at(report, "seconds");
    bool measured = false;
    json_array_foreach (timeline, index, step) {
        double at_s = json_number_at(step, "at_s"),
               rate = json_number_at(step, "link_bytes_per_s") / 1e6;
        double until_s =
            index + 1 < count ? json_number_at(json_array_get(timeline, index + 1), "at_s") : end_s;
        launches[index] = (struct bar){
            at_s, seconds, {json_number_at(step, "remote"), json_number_at(step, "local")}};
        link[index] = (struct bar){at_s, until_s - at_s, {rate, 0}};
        measured |= rate > 0;
    }
    html_text(page, "<h3>", json_text_at(report, "program"), "");
    fprintf(page, ", process %" JSON_INTEGER_FORMAT "</h3>\n", json_count_at(report, "pid"));
    html_chart(page,
               &(struct chart){"Launches", {"on the server", "here"}, launches, count, end_s});
    if (measured)
        html_chart(page, &(struct chart){"Bandwidth to the server, MB/s", {0}, link, count, end_s});
}

static void write_offload(FILE *page, const json_t *reports)
{
    json_auto_t *sum = offload_summary_merge(reports);
    fprintf(page,
            "<h2>Offload</h2>\n<p>Kernel launches: %" JSON_INTEGER_FORMAT
            " on the server, %" JSON_INTEGER_FORMAT
            " here. Sent %.3g MB and received %.3g MB. Failovers: %" JSON_INTEGER_FORMAT ".\n",
            json_count_at(sum, "kernels_remote"), json_count_at(sum, "kernels_local"),
            json_number_at(sum, "bytes_sent") / 1e6, json_number_at(sum, "bytes_received") / 1e6,
            json_count_at(sum, "failovers"));
    if (json_count_at(sum, "replay_contradictions"))
        fputs("<p><b>Warning:</b> " OFFLOAD_CONTRADICTION "\n", page);
    if (json_object_get(sum, "partial"))
        fputs("<p>" OFFLOAD_PARTIAL "\n", page);
    AUTO_FREE char *times = offload_summary_times(sum);
    if (times)
        html_text(page, "<p>The ", times, ".\n");
    fputs("<table><tr><th>Kernel<th class=number>Launches<th>Where<th>Why<th class=number>Time\n",
          page);
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(sum, "kernels"), index, item)
        write_kernel(page, item);
    fputs("</table>\n", page);
    for (index = 0; index < MIN(json_array_size(reports), MOST_TIMELINES); index++)
        write_timeline(page, json_array_get(reports, index));
    if (json_array_size(reports) > MOST_TIMELINES)
        fprintf(page, "<p>Timelines are shown for the first %d processes.\n", MOST_TIMELINES);
}

static void write_gesture(FILE *page, const json_t *gesture, double origin_s)
{
    fprintf(page, "<tr><td class=number>%.1f s", json_number_at(gesture, "start_s") - origin_s);
    html_text(page, "<td>", json_text_at(gesture, "kind"), "");
    fprintf(page, "<td class=number>%.0f<td class=number>%.0f<td class=number>%.0f",
            json_number_at(gesture, "rate_px_s"), json_number_at(gesture, "fps"),
            json_number_at(gesture, "target_fps"));
    html_text(page, "<td>", json_text_at(gesture, "cluster"), "");
    if (json_number_at(gesture, "khz") > 0)
        fprintf(page, " at %.0f MHz\n", json_number_at(gesture, "khz") / 1e3);
    else
        fputs(" left to the governor\n", page);
}

static void write_browser(FILE *page, const json_t *report)
{
    const json_t *gestures = json_object_get(report, "gestures"), *gesture;
    size_t count = json_array_size(gestures), index;
    AUTO_FREE struct bar *frames = calloc(count + 1, sizeof *frames);
    AUTO_FREE struct bar *clocks = calloc(count + 1, sizeof *clocks);
    fprintf(page, "<h2>Browser</h2>\n<p>Gestures: %zu.\n", count);
    if (!frames || !clocks || count == 0)
        return;
    double origin_s = json_number_at(json_array_get(gestures, 0), "start_s"), end_s = 0;
    json_array_foreach (gestures, index, gesture) {
        double start_s = json_number_at(gesture, "start_s") - origin_s,
               seconds = json_number_at(gesture, "seconds");
        double fps = json_number_at(gesture, "fps"),
               short_by = fps > 0 ? json_number_at(gesture, "target_fps") - fps : 0;
        frames[index] = (struct bar){start_s, seconds, {fps, short_by}};
        clocks[index] = (struct bar){start_s, seconds, {json_number_at(gesture, "khz") / 1e3, 0}};
        end_s = fmax(end_s, start_s + seconds);
    }
    html_chart(page,
               &(struct chart){
                   "Frames a second", {"presented", "short of the target"}, frames, count, end_s});
    html_chart(page, &(struct chart){"Frequency, MHz", {0}, clocks, count, end_s});
    fputs("<table><tr><th class=number>Start<th>Gesture<th class=number>px/s<th class=number>FPS"
          "<th class=number>Target<th>Setting\n",
          page);
    json_array_foreach (gestures, index, gesture)
        write_gesture(page, gesture, origin_s);
    fputs("</table>\n", page);
}

static void write_energy(FILE *page, const json_t *report)
{
    fprintf(page,
            "<h2>Energy</h2>\n<p>Estimated, not measured: %.4g J (%.4g to %.4g J) over %.3g s",
            json_number_at(report, "joules"), json_number_at(report, "low_joules"),
            json_number_at(report, "high_joules"), json_number_at(report, "duration_s"));
    html_text(page, ", on ", json_text_at(report, "device"), ".\n");
    if (json_object_get(report, "measured_joules"))
        fprintf(page, "<p>Measured, for all that the sensor covers: %.4g J.\n",
                json_number_at(report, "measured_joules"));
    size_t index, count;
    json_t *warning;
    json_array_foreach (json_object_get(report, "warnings"), index, warning)
        html_text(page, "<p><b>Warning:</b> ",
                  json_is_string(warning) ? json_string_value(warning) : "", "\n");
    AUTO_FREE struct energy_part *parts = energy_summary_parts(report, &count);
    fputs(
        "<table><tr><th>Part<th class=number>Joules<th class=number>Share<th style='width:50%'>\n",
        page);
    for (index = 0; index < count; index++) {
        double percent = 100 * parts[index].share;
        html_text(page, "<tr><td>", parts[index].name, "");
        fprintf(page,
                "<td class=number>%.3g<td class=number>%.1f%%<td><div class=s0 "
                "style='width:%.1f%%'></div>\n",
                parts[index].joules, percent, fmin(fmax(percent, 0), 100));
    }
    fputs("</table>\n", page);
}

void report_write_page(FILE *page, const char *title, json_t *const *by_kind)
{
    size_t index;
    json_t *report;
    html_begin(page, title);
    if (json_array_size(by_kind[REPORT_OFFLOAD]) > 0)
        write_offload(page, by_kind[REPORT_OFFLOAD]);
    json_array_foreach (by_kind[REPORT_BROWSER], index, report)
        write_browser(page, report);
    json_array_foreach (by_kind[REPORT_ENERGY], index, report)
        write_energy(page, report);
    html_end(page);
}
