/* The subcommands of `eoffload hwctl`, and what they share. */
#ifndef CLI_HWCTL_HWCTL_H
#define CLI_HWCTL_HWCTL_H

#include "common/settings.h"
#include "hwctl/hwctl.h"

#include <sched.h>

/* What a command works on. */
struct board {
    const struct settings *settings;
    const char *sysfs;
    struct hwctl *hwctl;
};

/* Opens the sysfs root that the settings name, and calls `act`. Returns the exit status. */
int board_use(int (*act)(const struct board *board, void *context), void *context);

/* "cpufreq", "uclamp" or "pinning". */
const char *board_method_name(enum hwctl_method method);

cpu_set_t board_cluster_cpus(const struct hwctl_cluster *cluster);

int hwctl_show_main(int argc, char **argv);
int hwctl_run_main(int argc, char **argv);
int hwctl_restore_main(int argc, char **argv);
int hwctl_selftest_main(int argc, char **argv);

#endif
