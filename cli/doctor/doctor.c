#include "cli/child.h"
#include "cli/command.h"
#include "cli/commands.h"
#include "cli/doctor/checks.h"

static void check_all(struct findings *findings, const struct settings *settings)
{
    AUTO_FREE char *stub = child_find_library("libeoffload.so");
    AUTO_FREE char *core = child_find_library("libeoffload-core.so");
    bool settings_are_good = check_settings(findings, settings, core);
    struct abilities local = {0};
    if (check_local(findings, stub, core, &local) && settings_are_good)
        check_servers(findings, settings, core, &local);
    check_machine(findings, settings);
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
    settings_load(GENERAL_PROGRAM, &settings, &error);
    if (!settings)
        return command_fail("%s", error.message);
    struct findings findings = {.list = json ? json_array() : NULL};
    check_all(&findings, settings);
    settings_free(settings);

    status = json ? command_print_json(stdout, json_pack("{sb so}", "ok", !findings.failed,
                                                         "checks", findings.list))
                  : STATUS_DONE;
    return findings.failed ? STATUS_FAILED : status;
}
