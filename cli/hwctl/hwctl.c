#include "cli/hwctl/hwctl.h"

#include "cli/command.h"
#include "cli/commands.h"

int board_use(int (*act)(const struct board *board, void *context), void *context)
{
    struct settings *settings = command_load_settings("eoffload");
    if (!settings)
        return STATUS_FAILED;
    const char *sysfs = settings_get(settings, SETTING_SYSFS);
    struct board board = {.settings = settings, .sysfs = sysfs ? sysfs : "/sys"};
    int status = hwctl_open(board.sysfs, &board.hwctl) < 0
                     ? command_fail("%s", hwctl_message(board.hwctl))
                     : act(&board, context);
    hwctl_close(board.hwctl);
    settings_free(settings);
    return status;
}

const char *board_method_name(enum hwctl_method method)
{
    static const char *const names[] = {
        [HWCTL_PINNING_ONLY] = "pinning", [HWCTL_UCLAMP] = "uclamp", [HWCTL_CPUFREQ] = "cpufreq"};
    return method < ARRAY_SIZE(names) ? names[method] : "unknown";
}

cpu_set_t board_cluster_cpus(const struct hwctl_cluster *cluster)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (size_t i = 0; i < cluster->cpu_count; i++)
        CPU_SET(cluster->cpus[i], &cpus);
    return cpus;
}

int hwctl_main(int argc, char **argv)
{
    static const struct command commands[] = {
        {"show", "list the CPU clusters and their frequencies", hwctl_show_main},
        {"run", "run a command on a cluster, at a frequency", hwctl_run_main},
        {"restore", "end all settings and put the machine back", hwctl_restore_main},
        {"selftest", "apply, check and release settings on this machine", hwctl_selftest_main},
        {0},
    };
    return command_dispatch("eoffload hwctl",
                            "Pins programs to CPU clusters and holds frequencies, on lease.",
                            commands, argc, argv);
}
