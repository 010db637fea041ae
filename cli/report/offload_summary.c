#include "cli/report/offload_summary.h"

#include "cli/report/fields.h"
#include "common/text.h"

#include <math.h>

#define NAME_WIDTH 28
#define SHORTEST_TIME_SHOWN 0.001

static void add_counts(json_t *sum, const json_t *part, const char *const *keys)
{
    for (; *keys; keys++) {
        json_int_t total;
        if (!__builtin_add_overflow(json_count_at(sum, *keys), json_count_at(part, *keys), &total))
            json_object_set_new(sum, *keys, json_integer(total));
    }
}

/* Those that the part lacks, as an earlier release's does, are left out. */
static void combine_numbers(json_t *sum, const json_t *part, const char *const *keys,
                            double (*combine)(double, double))
{
    for (; *keys; keys++) {
        if (json_object_get(part, *keys))
            json_object_set_new(
                sum, *keys,
                json_real(combine(json_number_at(sum, *keys), json_number_at(part, *keys))));
    }
}

static double plus(double a, double b)
{
    return a + b;
}

static void add_verified(json_t *sum, const json_t *part)
{
    static const char *const counts[] = {
        "launches",         "differing_launches", "bytes", "differing_bytes",
        "differing_floats", "not_finite",         NULL};
    if (!json_object_get(sum, "verified"))
        json_object_set_new(sum, "verified", json_object());
    sum = json_object_get(sum, "verified");
    add_counts(sum, part, counts);
    combine_numbers(
        sum, part, (const char *const[]){"largest_difference", "largest_relative_difference", NULL},
        fmax);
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
    const char *name = json_text_at(kernel, "name");
    if (!json_object_get(by_name, name))
        json_object_set_new(by_name, name, json_pack("{ss s[]}", "name", name, "reasons"));
    json_t *sum = json_object_get(by_name, name), *reason;
    add_counts(sum, kernel, (const char *const[]){"local", "remote", NULL});
    combine_numbers(
        sum, kernel,
        (const char *const[]){"predicted_seconds_saved", "seconds_local", "seconds_remote", NULL},
        plus);
    if (json_object_get(kernel, "verified"))
        add_verified(sum, json_object_get(kernel, "verified"));
    size_t index;
    json_array_foreach (json_object_get(kernel, "reasons"), index, reason)
        add_reason(json_object_get(sum, "reasons"), reason);
}

static double seconds_of(const json_t *kernel)
{
    return json_number_at(kernel, "seconds_local") + json_number_at(kernel, "seconds_remote");
}

static int costliest_first(const void *a, const void *b)
{
    const json_t *first = *(json_t *const *)a, *second = *(json_t *const *)b;
    double more = seconds_of(second) - seconds_of(first);
    if (more == 0)
        more = json_number_at(second, "local") + json_number_at(second, "remote") -
               json_number_at(first, "local") - json_number_at(first, "remote");
    return more != 0 ? (more > 0) - (more < 0)
                     : strcmp(json_text_at(first, "name"), json_text_at(second, "name"));
}

static json_t *sort_kernels(json_t *by_name)
{
    AUTO_FREE json_t **sorted = calloc(json_object_size(by_name) + 1, sizeof *sorted);
    json_t *kernels = json_array();
    size_t count = 0;
    for (void *at = json_object_iter(by_name); sorted && at;
         at = json_object_iter_next(by_name, at))
        sorted[count++] = json_object_iter_value(at);
    if (count)
        qsort(sorted, count, sizeof *sorted, costliest_first);
    for (size_t i = 0; i < count; i++)
        json_array_append(kernels, sorted[i]);
    return kernels;
}

json_t *offload_summary_merge(const json_t *reports)
{
    static const char *const totals[] = {"kernels_local",    "kernels_remote",        "bytes_sent",
                                         "bytes_received",   "round_trips",           "failovers",
                                         "kernels_replayed", "replay_contradictions", NULL};
    static const char *const times[] = {"seconds_local",  "seconds_remote",    "seconds_transfers",
                                        "seconds_builds", "net_seconds_saved", NULL};
    json_t *sum = json_pack("{sI}", "processes", (json_int_t)json_array_size(reports));
    json_auto_t *by_name = json_object();
    add_counts(sum, NULL, totals);
    size_t index, kernel_index;
    json_t *report, *kernel;
    json_array_foreach (reports, index, report) {
        add_counts(sum, report, totals);
        combine_numbers(sum, report, times, plus);
        if (json_is_true(json_object_get(report, "partial")))
            json_object_set_new(sum, "partial", json_true());
        json_array_foreach (json_object_get(report, "kernels"), kernel_index, kernel)
            add_kernel(by_name, kernel);
    }
    json_object_set_new(sum, "kernels", sort_kernels(by_name));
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

char *offload_summary_why(const json_t *reason)
{
    const char *cause = json_text_at(reason, "cause");
    return text_format("%s%s%s", json_text_at(reason, "why"), *cause ? ": " : "", cause);
}

char *offload_summary_time(const json_t *kernel)
{
    double saved = json_number_at(kernel, "predicted_seconds_saved");
    if (seconds_of(kernel) >= SHORTEST_TIME_SHOWN)
        return text_format("took %.3f s", seconds_of(kernel));
    /* Stored reports may have no more than that. */
    return saved >= SHORTEST_TIME_SHOWN && !json_object_get(kernel, "seconds_local")
               ? text_format("saved about %.3g s, by the scheduler's estimate", saved)
               : NULL;
}

char *offload_summary_times(const json_t *sum)
{
    if (!json_object_get(sum, "seconds_local"))
        return NULL;
    double net = json_number_at(sum, "net_seconds_saved");
    AUTO_FREE char *verdict = fabs(net) < SHORTEST_TIME_SHOWN
                                  ? NULL
                                  : text_format("; net %s %.3f s, by the kernels' local times",
                                                net > 0 ? "gain" : "loss", fabs(net));
    return text_format("kernels took %.3f s on the server and %.3f s here, transfers %.3f s, and "
                       "waiting for builds %.3f s%s",
                       json_number_at(sum, "seconds_remote"), json_number_at(sum, "seconds_local"),
                       json_number_at(sum, "seconds_transfers"),
                       json_number_at(sum, "seconds_builds"), verdict ? verdict : "");
}

static void print_kernel(FILE *stream, const json_t *kernel)
{
    AUTO_FREE char *name = text_printable(json_text_at(kernel, "name"));
    size_t index;
    json_t *reason;
    json_array_foreach (json_object_get(kernel, "reasons"), index, reason) {
        AUTO_FREE char *words = offload_summary_why(reason);
        AUTO_FREE char *why = words ? text_printable(words) : NULL;
        fprintf(stream, "  %-*s %7" JSON_INTEGER_FORMAT " %-7s %s\n", NAME_WIDTH,
                index || !name ? "" : name, json_count_at(reason, "launches"),
                ran_on_server(reason) ? "server:" : "here:", why ? why : "");
    }
    AUTO_FREE char *time = offload_summary_time(kernel);
    if (time)
        fprintf(stream, "  %-*s %7s %s\n", NAME_WIDTH, "", "", time);
}

static void print_costliest(FILE *stream, const json_t *kernels, size_t most)
{
    size_t count = json_array_size(kernels);
    for (size_t i = 0; i < MIN(count, most); i++)
        print_kernel(stream, json_array_get(kernels, i));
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
    if (json_object_get(sum, "partial"))
        fputs("  " OFFLOAD_PARTIAL "\n", stream);
    AUTO_FREE char *times = offload_summary_times(sum);
    if (times)
        fprintf(stream, "  %s\n", times);
    print_costliest(stream, json_object_get(sum, "kernels"), most_kernels);
}
