#include "cli/report/offload_summary.h"

#include "cli/report/fields.h"
#include "common/text.h"

#define NAME_WIDTH 28
#define SMALLEST_SAVING_SHOWN 0.001

static void add_counts(json_t *sum, const json_t *part, const char *const *keys)
{
    for (; *keys; keys++) {
        json_int_t total;
        if (!__builtin_add_overflow(json_count_at(sum, *keys), json_count_at(part, *keys), &total))
            json_object_set_new(sum, *keys, json_integer(total));
    }
}

static void add_reason(json_t *reasons, const json_t *reason)
{
    size_t index;
    json_t *known;
    json_array_foreach (reasons, index, known) {
        if (strcmp(json_text_at(known, "where"), json_text_at(reason, "where")) == 0 &&
            strcmp(json_text_at(known, "reason"), json_text_at(reason, "reason")) == 0) {
            add_counts(known, reason, (const char *const[]){"launches", NULL});
            return;
        }
    }
    json_array_append_new(reasons, json_deep_copy(reason));
}

static void add_kernel(json_t *by_name, const json_t *kernel)
{
    const char *name = json_text_at(kernel, "name"), *saved = "predicted_seconds_saved";
    if (!json_object_get(by_name, name))
        json_object_set_new(by_name, name, json_pack("{ss s[]}", "name", name, "reasons"));
    json_t *sum = json_object_get(by_name, name), *reason;
    add_counts(sum, kernel, (const char *const[]){"local", "remote", NULL});
    json_object_set_new(sum, saved,
                        json_real(json_number_at(sum, saved) + json_number_at(kernel, saved)));
    size_t index;
    json_array_foreach (json_object_get(kernel, "reasons"), index, reason)
        add_reason(json_object_get(sum, "reasons"), reason);
}

json_t *offload_summary_merge(const json_t *reports)
{
    static const char *const totals[] = {"kernels_local",    "kernels_remote",        "bytes_sent",
                                         "bytes_received",   "round_trips",           "failovers",
                                         "kernels_replayed", "replay_contradictions", NULL};
    json_t *sum = json_pack("{sI}", "processes", (json_int_t)json_array_size(reports));
    json_auto_t *by_name = json_object();
    add_counts(sum, NULL, totals);
    size_t index, kernel_index;
    json_t *report, *kernel, *kernels = json_array();
    json_array_foreach (reports, index, report) {
        add_counts(sum, report, totals);
        json_array_foreach (json_object_get(report, "kernels"), kernel_index, kernel)
            add_kernel(by_name, kernel);
    }
    const char *name;
    json_object_foreach (by_name, name, kernel)
        json_array_append(kernels, kernel);
    json_object_set_new(sum, "kernels", kernels);
    return sum;
}

static void print_bytes(FILE *stream, const char *before, json_int_t bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
        size /= 1000;
    fprintf(stream, "%s%.*f %s", before, unit ? 1 : 0, size, units[unit]);
}

static void print_kernel(FILE *stream, const json_t *kernel)
{
    AUTO_FREE char *name = text_printable(json_text_at(kernel, "name"));
    size_t index;
    json_t *reason;
    json_array_foreach (json_object_get(kernel, "reasons"), index, reason) {
        AUTO_FREE char *why = text_printable(json_text_at(reason, "why"));
        fprintf(stream, "  %-*s %7" JSON_INTEGER_FORMAT " %-7s %s\n", NAME_WIDTH,
                index || !name ? "" : name, json_count_at(reason, "launches"),
                ran_on_server(reason) ? "server:" : "here:", why ? why : "");
    }
    double saved = json_number_at(kernel, "predicted_seconds_saved");
    if (saved >= SMALLEST_SAVING_SHOWN)
        fprintf(stream, "  %-*s %7s saved about %.3g s, by the scheduler's estimate\n", NAME_WIDTH,
                "", "", saved);
}

static int compare_launches(const void *a, const void *b)
{
    const json_t *first = *(json_t *const *)a, *second = *(json_t *const *)b;
    json_int_t more = json_count_at(second, "local") + json_count_at(second, "remote") -
                      json_count_at(first, "local") - json_count_at(first, "remote");
    return more ? (more > 0) - (more < 0)
                : strcmp(json_text_at(first, "name"), json_text_at(second, "name"));
}

static void print_busiest(FILE *stream, const json_t *kernels, size_t most)
{
    size_t count = json_array_size(kernels);
    AUTO_FREE json_t **sorted = calloc(count + 1, sizeof *sorted);
    if (!sorted)
        return;
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_array_get(kernels, i);
    qsort(sorted, count, sizeof *sorted, compare_launches);
    for (size_t i = 0; i < MIN(count, most); i++)
        print_kernel(stream, sorted[i]);
    if (count > most)
        fprintf(stream, "  and %zu more kernels; --report FILE keeps them all\n", count - most);
}

void offload_summary_print(FILE *stream, const json_t *reports, size_t most_kernels)
{
    json_auto_t *sum = offload_summary_merge(reports);
    if (json_count_at(sum, "processes") == 0) {
        fputs("eoffload: no report: the program did not use OpenCL from a shared library, or did "
              "not exit normally\n",
              stream);
        return;
    }
    fprintf(stream,
            "eoffload: kernel launches: %" JSON_INTEGER_FORMAT
            " on the server, %" JSON_INTEGER_FORMAT " here",
            json_count_at(sum, "kernels_remote"), json_count_at(sum, "kernels_local"));
    print_bytes(stream, "; sent ", json_count_at(sum, "bytes_sent"));
    print_bytes(stream, ", received ", json_count_at(sum, "bytes_received"));
    if (json_count_at(sum, "failovers"))
        fprintf(stream, "; failovers: %" JSON_INTEGER_FORMAT, json_count_at(sum, "failovers"));
    fputc('\n', stream);
    if (json_count_at(sum, "replay_contradictions"))
        fputs("  Warning: " OFFLOAD_CONTRADICTION "\n", stream);
    print_busiest(stream, json_object_get(sum, "kernels"), most_kernels);
}
