#include "cli/command.h"
#include "cli/energy/energy.h"
#include "cli/energy/measure.h"
#include "cli/energy/report.h"
#include "common/file.h"
#include "common/json.h"
#include "common/log.h"
#include "common/progress.h"
#include "hwctl/sense/workloads.h"
#include "predictor/energy/calibration.h"
#include "predictor/energy/model_file.h"
#include "predictor/offload/power.h"

#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <sys/utsname.h>

#define CALIBRATED_PROFILE "power-profile.ini"
#define SHORTEST_S 0.01
#define LONGEST_S 3600.0

/* A sensor that rises by less than this under full load does not cover the CPU. */
#define LEAST_RISE 1.05

struct calibration {
    struct measure_plan plan;
    double seconds;
    const char *model_path, *profile_path, *device;
    bool json;

    struct energy_calibration readings;
    double idle_watts, full_load_watts;
};

static int run_workload(const struct measure_plan *plan, const char *name, double seconds,
                        struct measurement *measurement)
{
    char duration[32];
    snprintf(duration, sizeof duration, "%g", seconds);
    char *const argv[] = {"/proc/self/exe", "energy",    "calibrate", "--workload",
                          (char *)name,     "--seconds", duration,    NULL};
    if (measure_command(plan, argv, measurement) != OPTIONS_GO_ON)
        return STATUS_FAILED;
    energy_tally_clear(&measurement->tally);
    if (measurement->exit_status != 0)
        return command_fail("the workload %s ended with status %d", name, measurement->exit_status);
    return OPTIONS_GO_ON;
}

/* The sensor would see a tracer, so calls that ptrace counts come from a run of their own. */
static int measure_workload(const struct calibration *calibration, const char *name,
                            struct measurement *measurement)
{
    int status = run_workload(&calibration->plan, name, calibration->seconds, measurement);
    if (status != OPTIONS_GO_ON || measurement->method != COUNTER_PTRACE)
        return status;
    struct energy_sample counted = measurement->sample;
    struct measure_plan untraced = calibration->plan;
    untraced.method = COUNTER_NONE;
    status = run_workload(&untraced, name, calibration->seconds, measurement);
    for (int group = 0; group < ENERGY_GROUP_COUNT; group++)
        measurement->sample.amounts[group] = counted.amounts[group];
    return status;
}

static int add_workload(struct calibration *calibration, const struct workload *workload)
{
    struct measurement measurement;
    int status = measure_workload(calibration, workload->name, &measurement);
    if (status != OPTIONS_GO_ON)
        return status;
    if (isnan(measurement.measured_joules))
        return command_fail("during the workload %s: %s%s", workload->name,
                            measurement.sensor_error.message,
                            measurement.sensor_result == -ENODATA ? "; raise --seconds" : "");

    measurement.sample.seconds = fmax(measurement.measured_seconds, ENERGY_LEAST);
    double watts = measurement.measured_joules / measurement.sample.seconds;
    progress_hide();
    if (!calibration->json)
        printf("%-14s %8.3f W\n", workload->name, watts);
    if (energy_calibration_add(&calibration->readings, workload->name, workload->features,
                               &measurement.sample, measurement.measured_joules) < 0)
        return command_fail("out of memory");
    return OPTIONS_GO_ON;
}

static void name_device(const struct calibration *calibration, struct energy_model *model)
{
    struct utsname system = {0};
    uname(&system);
    if (calibration->device)
        snprintf(model->device, sizeof model->device, "%s", calibration->device);
    else
        snprintf(model->device, sizeof model->device, "%s, as its %s sensor sees it",
                 system.nodename, power_meter_source(calibration->plan.meter));
}

static int show(const struct calibration *calibration, const struct energy_model *model)
{
    if (!calibration->json) {
        report_model_text(model, calibration->model_path);
        printf("For the offload scheduler, set EOFFLOAD_POWER_PROFILE=%s\n",
               calibration->profile_path);
        return STATUS_DONE;
    }
    json_t *object = report_model_json(model);
    json_object_update_new(object, json_pack("{s:o, s:o, s:s, s:f, s:f}", "model",
                                             json_text(calibration->model_path), "profile",
                                             json_text(calibration->profile_path), "sensor",
                                             power_meter_source(calibration->plan.meter),
                                             "waiting_watts", calibration->idle_watts,
                                             "computing_watts", calibration->full_load_watts));
    return command_print_json(stdout, object);
}

static int add_workloads(struct calibration *calibration)
{
    int status = OPTIONS_GO_ON;
    PROGRESS_STEPS(workload_count);
    for (size_t i = 0; i < workload_count && status == OPTIONS_GO_ON; i++) {
        progress_start("Measuring %s", workloads[i].name);
        status = add_workload(calibration, &workloads[i]);
        progress_step();
    }
    progress_stop();
    return status;
}

static int calibrate(struct calibration *calibration)
{
    if (add_workloads(calibration) != OPTIONS_GO_ON)
        return STATUS_FAILED;
    calibration->idle_watts = energy_calibration_watts(&calibration->readings, WORKLOAD_IDLE);
    calibration->full_load_watts =
        energy_calibration_watts(&calibration->readings, WORKLOAD_FULL_LOAD);
    if (calibration->full_load_watts < calibration->idle_watts * LEAST_RISE)
        log_warn("the sensor read %.3g W idle and %.3g W under full load; either it does not "
                 "cover the CPU, or the machine was not idle",
                 calibration->idle_watts, calibration->full_load_watts);
    struct energy_model model = {0};
    struct error error;
    name_device(calibration, &model);
    if (energy_calibration_fit(&calibration->readings, &model) < 0)
        return command_fail("out of memory");
    if (energy_model_save(&model, calibration->model_path, &error) < 0)
        return command_fail("%s", error.message);
    int result =
        power_profile_save(calibration->profile_path, calibration->full_load_watts,
                           calibration->idle_watts, power_meter_source(calibration->plan.meter));
    if (result < 0)
        return command_fail("cannot write %s: %s", calibration->profile_path, strerror(-result));
    return show(calibration, &model);
}

/* Returns the malloc'd path `given`, or else that of `name` in the state folder. Returns NULL,
 * after saying why, where writing it would fail once the workloads have run. */
static char *output_path(const char *given, const char *name)
{
    AUTO_FREE char *path = given ? strdup(given) : file_user_path(USER_STATE, name);
    AUTO_FREE char *copy = path ? strdup(path) : NULL;
    if (!copy) {
        command_fail("there is no home folder for %s; give -o and --profile", name);
        return NULL;
    }
    const char *folder = dirname(copy);
    if (!given)
        file_make_directories(folder, 0700);
    if (access(path, W_OK) < 0 && access(folder, W_OK) < 0) {
        command_fail("cannot write %s: %s", path, strerror(errno));
        return NULL;
    }
    return TAKE(path);
}

static int calibrate_with_meter(struct calibration *calibration)
{
    struct error error;
    if (measure_open_meter(&calibration->plan.meter, &error) < 0)
        return command_fail("cannot calibrate: %s", error.message);
    AUTO_FREE char *model_path = output_path(calibration->model_path, CALIBRATED_MODEL);
    AUTO_FREE char *profile_path = output_path(calibration->profile_path, CALIBRATED_PROFILE);
    calibration->model_path = model_path;
    calibration->profile_path = profile_path;
    int status = model_path && profile_path ? calibrate(calibration) : STATUS_FAILED;
    energy_dataset_clear(&calibration->readings.runs);
    power_meter_close(calibration->plan.meter);
    return status;
}

int energy_calibrate_main(int argc, char **argv)
{
    struct calibration calibration = {.seconds = 3};
    const char *workload = NULL;
    const struct flag flags[] = {
        {"seconds", "S", "for each of the 19 workloads (default 3)",
         .number = &calibration.seconds},
        {"output", "MODEL", "default: the state folder, where the other commands look",
         .text = &calibration.model_path, .letter = 'o'},
        {"profile", "FILE", "the offload scheduler's power profile (default: the state folder)",
         .text = &calibration.profile_path},
        {"device", "TEXT", "what estimates call this machine", .text = &calibration.device},
        {"counter", "NAME", "ebpf, ptrace or auto (default)",
         .text = &calibration.plan.method_flag},
        {"workload", "NAME", "only run this workload, as for a meter of your own",
         .text = &workload},
        {"json", NULL, "print the summary as one line of JSON", .is_set = &calibration.json},
        {0},
    };
    const struct options options = {
        .command = "eoffload energy calibrate",

        .description =
            "Runs workloads while reading the power sensor, and fits a model and a power\n"
            "profile for this machine. Leave it otherwise idle meanwhile.",
        .flags = flags,
    };
    int status = options_parse(&options, &argc, argv);
    if (status == OPTIONS_GO_ON)
        status = measure_parse_method(&calibration.plan, &options);
    if (status != OPTIONS_GO_ON)
        return status;
    if (calibration.seconds < SHORTEST_S || calibration.seconds > LONGEST_S)
        return options_wrong_call(&options, "--seconds goes from %g to %g", SHORTEST_S, LONGEST_S);
    if (!workload)
        return calibrate_with_meter(&calibration);

    int result = workload_run(workload, calibration.seconds);
    if (result == -ENOENT)
        return options_wrong_call(
            &options, "there is no workload \"%s\"; a calibration lists them as it goes", workload);
    return result < 0 ? command_fail("cannot run the workload: %s", strerror(-result))
                      : STATUS_DONE;
}
