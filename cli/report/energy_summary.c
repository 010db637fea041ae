#include "cli/report/energy_summary.h"

#include "cli/report/fields.h"
#include "common/text.h"

#include <math.h>

#define SMALLEST_SHARE 0.0005

static int compare_parts(const void *a, const void *b)
{
    double first = ((const struct energy_part *)a)->share,
           second = ((const struct energy_part *)b)->share;
    return (first < second) - (first > second);
}

struct energy_part *energy_summary_parts(const json_t *report, size_t *count)
{
    json_t *shares = json_object_get(report, "shares"), *value;
    struct energy_part *parts = calloc(json_object_size(shares) + 1, sizeof *parts);
    const char *name;
    *count = 0;
    if (!parts)
        return NULL;
    json_object_foreach (shares, name, value) {
        double share = json_number_value(value);
        if (fabs(share) >= SMALLEST_SHARE)
            parts[(*count)++] =
                (struct energy_part){name, share, share * json_number_at(report, "joules")};
    }
    qsort(parts, *count, sizeof *parts, compare_parts);
    return parts;
}

void energy_summary_print(FILE *stream, const json_t *report)
{
    AUTO_FREE char *device = text_printable(json_text_at(report, "device"));
    fprintf(stream, "energy: estimated %.4g J (%.4g to %.4g J) on %s\n",
            json_number_at(report, "joules"), json_number_at(report, "low_joules"),
            json_number_at(report, "high_joules"), device ? device : "");
    if (json_object_get(report, "program_joules"))
        fprintf(stream, "  %.4g J for the program, and %.4g J that the machine draws idle\n",
                json_number_at(report, "program_joules"), json_number_at(report, "idle_joules"));
    if (json_object_get(report, "co2_grams"))
        fprintf(stream, "  %.3g g of CO2\n", json_number_at(report, "co2_grams"));
    if (json_number_at(report, "exit_status") != 0)
        fprintf(stream, "  the command failed with exit status %.0f\n",
                json_number_at(report, "exit_status"));
    if (json_object_get(report, "measured_joules"))
        fprintf(stream, "  measured %.4g J, for all that the sensor covers\n",
                json_number_at(report, "measured_joules"));
    size_t count, index;
    json_t *warning;
    json_array_foreach (json_object_get(report, "warnings"), index, warning) {
        AUTO_FREE char *words =
            json_is_string(warning) ? text_printable(json_string_value(warning)) : NULL;
        fprintf(stream, "  Warning: %s.\n", words ? words : "");
    }
    AUTO_FREE struct energy_part *parts = energy_summary_parts(report, &count);
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *name = text_printable(parts[i].name);
        fprintf(stream, "  %-18s %10.4g J %5.1f%%\n", name ? name : "", parts[i].joules,
                100 * parts[i].share);
    }
}
