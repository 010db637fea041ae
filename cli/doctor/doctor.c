#include "cli/command.h"
#include "cli/commands.h"
#include "cli/doctor/checks.h"
#include "predictor/offload/scheduler.h"

#define PROGRAM "eoffload"

/* The servers' checks cover the rest, through the library itself. */
static int check_values(const struct settings *settings, struct error *error)
{
    struct scheduler *scheduler = NULL;
    int result = scheduler_open(settings, PROGRAM, &scheduler, error);
    scheduler_free(scheduler);
    if (result == 0)
        result =
            settings_get_choice(settings, SETTING_DEVICES,
                                (const char *const[]){"local", "server", NULL}, &(int){0}, error);
    if (result == 0)
        result = settings_get_number(settings, SETTING_MIN_FPS, 1, 1000, &(double){1}, error);
    return result;
}

int doctor_main(int argc, char **argv)
{
    bool json = false;
    const struct flag flags[] = {
        {"json", NULL, "print the findings as one line of JSON", .is_set = &json}, {0}};
    const struct options options = {
        .command = "eoffload doctor",
        .description =
            "Checks the settings, the OpenCL loader and drivers, each server, and what this "
            "machine\n"
            "offers the browser and energy commands. Fails only if something is broken; what is\n"
            "optional and missing is a note.",
        .flags = flags,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;

    struct settings *settings;
    struct error error;
    int result = settings_load(PROGRAM, &settings, &error);
    if (!settings)
        return command_fail("%s", error.message);
    if (result == 0)
        result = check_values(settings, &error);
    struct findings findings = {.list = json ? json_array() : NULL};
    if (result < 0)
        findings_add(&findings, "settings", VERDICT_FAILED, "correct or remove that setting", "%s",
                     error.message);
    else
        findings_add(&findings, "settings", VERDICT_OK, NULL, "they can be read");
    check_offload(&findings, settings, result == 0);
    check_machine(&findings, settings);
    settings_free(settings);

    status = json ? command_print_json(stdout, json_pack("{sb so}", "ok", !findings.failed,
                                                         "checks", findings.list))
                  : STATUS_DONE;
    return findings.failed ? STATUS_FAILED : status;
}
