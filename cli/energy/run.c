#include "cli/command.h"
#include "cli/energy/energy.h"
#include "cli/energy/measure.h"
#include "cli/energy/report.h"
#include "common/file.h"

#include <errno.h>
#include <math.h>
#include <string.h>

struct run {
    struct pricing pricing;
    struct measure_plan plan;
    struct error meter_error; /* empty if there is a meter, or simply no sensor */
    const char *output;
    uint64_t repeats;
    bool json;
};

/* A wait that is less than this share of the run is not worth a line. */
#define NOTABLE_WAIT 0.1

/* Under ptrace, the wait for the tracer is part of it. */
static double cpu_wait_seconds(const struct measurement *measurement)
{
    return fmax(measurement->elapsed_seconds - measurement->sample.seconds, 0);
}

static json_t *run_json(const struct run *run, const struct measurement *measurement,
                        const struct report *report)
{
    json_t *object = report_json(report);
    json_object_update_new(
        object, json_pack("{s:s, s:s, s:i, s:f, s:f}", "machine", run->pricing.machine, "counter",
                          counter_method_names[measurement->method], "exit_status",
                          measurement->exit_status, "elapsed_s", measurement->elapsed_seconds,
                          "cpu_wait_s", cpu_wait_seconds(measurement)));
    if (!isnan(measurement->measured_joules))
        json_object_update_new(object, json_pack("{s:f, s:s}", "measured_joules",
                                                 measurement->measured_joules, "sensor",
                                                 power_meter_source(run->plan.meter)));
    return object;
}

static void print_text(const struct run *run, const struct measurement *measurement,
                       const struct report *report)
{
    bool was_traced = measurement->method == COUNTER_PTRACE;
    const struct error *cause = run->plan.meter ? &measurement->sensor_error : &run->meter_error;
    if (!isnan(measurement->measured_joules))
        fprintf(stderr, "Measured %.4g J by %s, for all that the sensor covers%s\n",
                measurement->measured_joules, power_meter_source(run->plan.meter),
                was_traced ? ", the tracer too" : "");
    else if (cause->message[0])
        fprintf(stderr, "Not measured: %s\n", cause->message);
    report_text(stderr, report);
    if (was_traced)
        fprintf(
            stderr,
            "Counted with ptrace in %.3f s; waiting for the tracer or a CPU is left out above.\n",
            measurement->elapsed_seconds);
    else if (cpu_wait_seconds(measurement) > NOTABLE_WAIT * measurement->elapsed_seconds)
        fprintf(stderr, "It also waited %.3f s for a CPU, which is left out above.\n",
                cpu_wait_seconds(measurement));
}

/* Returns the command's exit status, or ours if we failed. */
static int run_once(const struct run *run, char *const *argv, FILE *saved)
{
    struct measurement measurement;
    int status = measure_command(&run->plan, argv, &measurement);
    if (status != OPTIONS_GO_ON)
        return status;
    struct report report;
    status = STATUS_FAILED;
    if (report_prepare(&report, &run->pricing, &measurement.sample, &measurement.tally)) {
        json_auto_t *object = run_json(run, &measurement, &report);
        status = command_print_json(saved, json_incref(object));
        if (!run->json)
            print_text(run, &measurement, &report);
        else if (status == STATUS_DONE)
            status = command_print_json(stdout, json_incref(object));
    }
    energy_tally_clear(&measurement.tally);
    return measurement.exit_status ? measurement.exit_status : status;
}

static int run_all(const struct run *run, char *const *argv)
{
    AUTO_FREE char *lines = NULL;
    size_t size = 0;
    FILE *saved = open_memstream(&lines, &size);
    if (!saved)
        return command_fail("out of memory");
    int status = STATUS_DONE;
    for (uint64_t i = 0; i < run->repeats && status == STATUS_DONE; i++)
        status = run_once(run, argv, saved);
    int result = fclose(saved) == 0 ? 0 : -ENOMEM;
    if (!run->output || size == 0)
        return status;
    if (result == 0)
        result = file_write_atomic(run->output, lines, size, 0666);
    if (result < 0)
        command_fail("cannot write %s: %s", run->output, strerror(-result));
    return result < 0 && status == STATUS_DONE ? STATUS_FAILED : status;
}

int energy_run_main(int argc, char **argv)
{
    struct run run = {.repeats = 1};
    const struct flag flags[] = {
        PRICING_FLAGS(run.pricing),
        MEASURE_FLAGS(run.plan),
        {"repeat", "N", "run N times, or until the command fails", .count = &run.repeats,
         .letter = 'n'},
        {"output", "FILE", "save the runs as JSON, for compare", .text = &run.output,
         .letter = 'o'},
        {"json", NULL, "print one line of JSON after the command's output", .is_set = &run.json},
        {0},
    };
    const struct options options = {
        .command = "eoffload energy run",
        .operands = "-- COMMAND [ARGUMENT...]",
        .description = "Runs a command, counts the system calls and CPU time of its whole process\n"
                       "tree, and writes an estimate of its joules to standard error.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = -1,
        .runs_a_program = true,
    };
    int status = options_parse(&options, &argc, argv);
    if (status == OPTIONS_GO_ON && (run.repeats < 1 || run.repeats > MEASURE_MOST_REPEATS))
        status = options_wrong_call(&options, "--repeat goes from 1 to %d", MEASURE_MOST_REPEATS);
    if (status == OPTIONS_GO_ON)
        status = measure_parse_method(&run.plan, &options);
    if (status == OPTIONS_GO_ON)
        status = pricing_load(&run.pricing, &options);
    if (status != OPTIONS_GO_ON)
        return status;

    int result = measure_open_meter(&run.plan.meter, &run.meter_error);
    if (result == 0 || result == -ENODEV)
        run.meter_error.message[0] = '\0';
    status = run_all(&run, argv);
    power_meter_close(run.plan.meter);
    return status;
}
