#include "cli/browser/summary.h"
#include "cli/command.h"
#include "cli/commands.h"
#include "cli/report/energy_summary.h"
#include "cli/report/lines.h"
#include "cli/report/offload_summary.h"
#include "cli/report/page.h"
#include "cli/report/trace.h"
#include "common/file.h"

#include <errno.h>

#define NEWEST_VERSION 1

struct explanation {
    const char *path;
    json_t *reports;
    json_t *by_kind[REPORT_KINDS];
};

static int sort_by_kind(const struct explanation *explanation)
{
    size_t index;
    json_t *report;
    if (json_array_size(explanation->reports) == 0)
        return command_fail("\"%s\" holds no report; make one with eoffload run --report",
                            explanation->path);
    json_array_foreach (explanation->reports, index, report) {
        enum report_kind kind = report_kind(report);
        if (kind == REPORT_KINDS)
            return command_fail("\"%s\": object %zu is not an offload, browser or energy report",
                                explanation->path, index + 1);
        if (json_count_at(report, "version") > NEWEST_VERSION)
            return command_fail("\"%s\": report %zu has version %" JSON_INTEGER_FORMAT
                                "; upgrade eoffload",
                                explanation->path, index + 1, json_count_at(report, "version"));
        if (json_array_append(explanation->by_kind[kind], report) < 0)
            return command_fail("out of memory");
    }
    return STATUS_DONE;
}

static int save(const struct explanation *explanation, const char *path, bool as_page)
{
    if (file_is_same(path, explanation->path))
        return command_fail("\"%s\" is the report itself; choose another name", path);
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (stream && as_page)
        report_write_page(stream, basename(explanation->path), explanation->by_kind);
    else if (stream)
        report_write_trace(stream, explanation->reports);
    int result =
        !stream || fclose(stream) != 0 ? -ENOMEM : file_write_atomic(path, text, size, 0666);
    return result < 0 ? command_fail("cannot write \"%s\": %s", path, strerror(-result))
                      : STATUS_DONE;
}

static int print(json_t *const *by_kind, bool json)
{
    const json_t *offload = by_kind[REPORT_OFFLOAD];
    if (json)
        return command_print_json(
            stdout,
            json_pack("{so sO sO}", "offload",
                      json_array_size(offload) ? offload_summary_merge(offload) : json_null(),
                      "browser", by_kind[REPORT_BROWSER], "energy", by_kind[REPORT_ENERGY]));
    size_t index;
    json_t *report;
    if (json_array_size(offload))
        offload_summary_print(stdout, offload, SIZE_MAX);
    json_array_foreach (by_kind[REPORT_BROWSER], index, report)
        browser_summary_print(stdout, report);
    json_array_foreach (by_kind[REPORT_ENERGY], index, report)
        energy_summary_print(stdout, report);
    return STATUS_DONE;
}

int report_main(int argc, char **argv)
{
    const char *html = NULL, *trace = NULL;
    bool json = false;
    const struct flag flags[] = {
        {"html", "FILE", "write a self-contained page with charts", .text = &html},
        {"trace", "FILE", "write a trace that Perfetto opens", .text = &trace},
        {"json", NULL, "print the totals as one line of JSON", .is_set = &json},
        {0},
    };
    const struct options options = {
        .command = "eoffload report",
        .operands = "FILE",
        .description =
            "Explains a run, from the file that EOFFLOAD_REPORT or --report named, or from what\n"
            "\"eoffload energy run\" or \"estimate\" gave as JSON.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;

    struct error error;
    json_auto_t *reports = NULL, *offload = json_array(), *browser = json_array(),
                *energy = json_array();
    if (report_lines_read(argv[0], &reports, &error) < 0)
        return command_fail("%s", error.message);
    const struct explanation explanation = {argv[0], reports, {offload, browser, energy}};
    status = sort_by_kind(&explanation);
    if (status == STATUS_DONE && html)
        status = save(&explanation, html, true);
    if (status == STATUS_DONE && trace)
        status = save(&explanation, trace, false);
    return status == STATUS_DONE && (json || (!html && !trace)) ? print(explanation.by_kind, json)
                                                                : status;
}
