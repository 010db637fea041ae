#include "cli/command.h"
#include "cli/energy/energy.h"
#include "cli/energy/report.h"
#include "common/file.h"
#include "common/log.h"
#include "predictor/energy/strace.h"

#include <math.h>
#include <string.h>

static int read_summary(const char *path, struct energy_tally *tally)
{
    if (strcmp(path, "-") == 0)
        path = "/dev/stdin";
    AUTO_FREE char *text = NULL;
    struct error doubt, error;
    if (file_read_text(path, ENERGY_STRACE_MOST_BYTES, &text, &error) < 0 ||
        energy_strace_parse(path, text, tally, &doubt, &error) < 0)
        return command_fail("%s", error.message);
    if (doubt.message[0])
        log_warn("%s", doubt.message);
    return OPTIONS_GO_ON;
}

static int show(const struct pricing *pricing, const struct energy_tally *tally, double seconds,
                bool json)
{
    struct energy_sample sample = {.seconds = seconds};
    energy_tally_group(tally, &sample);
    struct report report;
    if (!report_prepare(&report, pricing, &sample, tally))
        return STATUS_FAILED;
    if (json)
        return command_print_json(stdout, report_json(&report));
    report_text(stdout, &report);
    return STATUS_DONE;
}

int energy_estimate_main(int argc, char **argv)
{
    struct pricing pricing = {0};
    double seconds = NAN;
    bool json = false;
    const struct flag flags[] = {
        {"seconds", "S", "how long the run takes without strace (required)", .number = &seconds},
        PRICING_FLAGS(pricing),
        {"json", NULL, "print one line of JSON, which compare can read", .is_set = &json},
        {0},
    };
    const struct options options = {
        .command = "eoffload energy estimate",
        .operands = "--seconds S FILE",
        .description = "Estimates joules from the summary that strace -f -c or -C wrote. FILE may\n"
                       "be - for standard input. A summary has no CPU time, so run is more exact.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    if (!(seconds >= ENERGY_LEAST && seconds <= ENERGY_MOST))
        return options_wrong_call(&options, "--seconds must give the run's duration, from %g to %g",
                                  ENERGY_LEAST, ENERGY_MOST);

    struct energy_tally tally = {0};
    status = pricing_load(&pricing, &options);
    if (status == OPTIONS_GO_ON)
        status = read_summary(argv[0], &tally);
    if (status == OPTIONS_GO_ON)
        status = show(&pricing, &tally, seconds, json);
    energy_tally_clear(&tally);
    return status;
}
