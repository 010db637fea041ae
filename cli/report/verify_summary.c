#include "cli/report/verify_summary.h"

#include "cli/report/offload_summary.h"
#include "common/json.h"
#include "common/macros.h"
#include "common/text.h"

#include <string.h>

static void print_verdict(FILE *stream, const char *name, const json_t *found)
{
    double launches = json_number_at(found, "launches"), bytes = json_number_at(found, "bytes");
    if (json_count_at(found, "differing_bytes") == 0) {
        fprintf(stream, "  %s: equal in %.0f launches, %.0f bytes\n", name, launches, bytes);
        return;
    }
    fprintf(stream,
            "  %s: differs in %.0f of %.0f launches, %.0f of %.0f bytes; read as floats, %.0f "
            "differ by at most %.3g (%.3g relative)",
            name, json_number_at(found, "differing_launches"), launches,
            json_number_at(found, "differing_bytes"), bytes,
            json_number_at(found, "differing_floats"), json_number_at(found, "largest_difference"),
            json_number_at(found, "largest_relative_difference"));
    if (json_count_at(found, "not_finite"))
        fprintf(stream, ", but for %.0f that are not finite", json_number_at(found, "not_finite"));
    fputc('\n', stream);
}

static void print_kernel(FILE *stream, const json_t *kernel)
{
    AUTO_FREE char *name = text_printable(json_text_at(kernel, "name"));
    if (name && json_object_get(kernel, "verified"))
        print_verdict(stream, name, json_object_get(kernel, "verified"));
    size_t index;
    json_t *reason;
    json_array_foreach (json_object_get(kernel, "reasons"), index, reason) {
        AUTO_FREE char *words = offload_summary_why(reason);
        AUTO_FREE char *why = words ? text_printable(words) : NULL;
        if (name && why && strcmp(json_text_at(reason, "reason"), "verified") != 0)
            fprintf(stream, "  %s: %.0f launches not compared, as %s\n", name,
                    json_number_at(reason, "launches"), why);
    }
}

void verify_summary_print(FILE *stream, const json_t *reports)
{
    if (json_array_size(reports) == 0) {
        offload_summary_print(stream, reports, 0);
        return;
    }
    json_auto_t *sum = offload_summary_merge(reports);
    const json_t *kernels = json_object_get(sum, "kernels"), *kernel;
    size_t index, compared = 0, differing = 0;
    json_array_foreach (kernels, index, kernel) {
        const json_t *found = json_object_get(kernel, "verified");
        compared += found != NULL;
        differing += json_count_at(found, "differing_bytes") > 0;
    }
    fprintf(stream, "eoffload: kernels: %zu equal, %zu different, %zu not compared\n",
            compared - differing, differing, json_array_size(kernels) - compared);
    json_array_foreach (kernels, index, kernel)
        print_kernel(stream, kernel);
}
