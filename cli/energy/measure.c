#include "cli/energy/measure.h"

#include "cli/child.h"
#include "cli/command.h"
#include "common/log.h"
#include "common/settings.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>

#define METER_HZ 20

struct session {
    const struct measure_plan *plan;
    char *const *argv;
    struct measurement *measurement;
    struct sigaction handlers[NSIG];
};

int measure_parse_method(struct measure_plan *plan, const struct options *options)
{
    int method =
        text_find_name(counter_method_names, plan->method_flag ? plan->method_flag : "auto");
    if (method < 0 || method == COUNTER_NONE)
        return options_wrong_call(options, "--counter \"%s\" is not ebpf, ptrace or auto",
                                  plan->method_flag);
    plan->method = (enum counter_method)method;
    return OPTIONS_GO_ON;
}

int measure_open_meter(struct power_meter **meter, struct error *error)
{
    struct settings *settings = NULL;
    int result = settings_load("eoffload", &settings, error);
    if (result == 0)
        result = power_meter_open(settings_get(settings, SETTING_SYSFS), METER_HZ, meter, error);
    settings_free(settings);
    return result;
}

static void become(void *context)
{
    const struct session *session = context;
    if (session->plan->is_silenced) {
        int null = open("/dev/null", O_RDWR | O_CLOEXEC);
        if (null >= 0) {
            dup2(null, STDIN_FILENO);
            dup2(null, STDOUT_FILENO);
        }
    }
    child_exec(session->argv);
}

static void on_start(void *context, pid_t program)
{
    struct session *session = context;
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &session->handlers[number]);
    child_forward_signals(program);
    if (session->plan->meter)
        power_meter_restart(session->plan->meter);
}

static void on_end(void *context)
{
    struct session *session = context;
    struct measurement *measurement = session->measurement;
    struct power_reading end;
    measurement->sensor_result = session->plan->meter ? power_meter_read(session->plan->meter, &end,
                                                                         &measurement->sensor_error)
                                                      : -ENODEV;
    if (measurement->sensor_result == 0) {
        measurement->measured_joules = end.joules;
        measurement->measured_seconds = end.seconds;
    }
    /* Between repeats, signals are ours again. */
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &session->handlers[number], NULL);
}

static int describe(const struct counter_result *result, struct measurement *measurement)
{
    for (unsigned slot = 0; slot < CALL_SLOT_COUNT; slot++) {
        if (result->calls[slot] == 0)
            continue;
        char name[ENERGY_LONGEST_CALL_NAME + 1];
        call_slot_name(CALL_FAMILY_HERE, slot, name, sizeof name);
        if (energy_tally_add(&measurement->tally, name, result->calls[slot]) < 0) {
            energy_tally_clear(&measurement->tally);
            return command_fail("out of memory");
        }
    }
    const struct counter_usage *usage = &result->usage;
    struct energy_sample *sample = &measurement->sample;
    energy_tally_group(&measurement->tally, sample);
    sample->seconds = fmax(usage->seconds, ENERGY_LEAST);
    sample->usage = ENERGY_USAGE;
    sample->amounts[ENERGY_CPU_SECONDS] = usage->user_seconds + usage->system_seconds;
    sample->amounts[ENERGY_MINOR_FAULTS] = (double)usage->minor_faults;
    sample->amounts[ENERGY_MAJOR_FAULTS] = (double)usage->major_faults;
    sample->amounts[ENERGY_CONTEXT_SWITCHES] =
        (double)(usage->voluntary_switches + usage->forced_switches);
    measurement->method = result->method;
    measurement->elapsed_seconds = result->elapsed_seconds;
    return OPTIONS_GO_ON;
}

int measure_command(const struct measure_plan *plan, char *const *argv,
                    struct measurement *measurement)
{
    *measurement = (struct measurement){.measured_joules = NAN};
    struct session session = {.plan = plan, .argv = argv, .measurement = measurement};
    const struct counter_job job = {.method = plan->method,
                                    .waits_for_all = plan->waits_for_all,
                                    .become = become,
                                    .on_start = on_start,
                                    .on_end = on_end,
                                    .context = &session};
    struct counter_result result;
    struct error error;
    fflush(NULL);
    if (counter_run(&job, &result, &error) < 0)
        return command_fail("%s", error.message);
    measurement->exit_status = child_exit_status(result.wait_status);
    if (!result.was_executed)
        return measurement->exit_status;
    if (result.left_running)
        log_warn("\"%s\" left processes running, which are not fully counted; --wait-all waits "
                 "for them",
                 argv[0]);
    return describe(&result, measurement);
}
