#include "cli/child.h"
#include "cli/doctor/checks.h"
#include "common/text.h"
#include "hwctl/hwctl.h"
#include "hwctl/sense/counter.h"
#include "hwctl/sense/power.h"
#include "preload/browser/collector/launch.h"

#include <errno.h>
#include <string.h>

static void check_cluster(struct findings *findings, struct hwctl *hwctl, size_t index)
{
    const struct hwctl_cluster *cluster = hwctl_cluster(hwctl, index);
    int method = hwctl_method(hwctl, index);
    if (method == HWCTL_CPUFREQ)
        findings_add(findings, "cpufreq", VERDICT_OK, NULL,
                     "%s: %zu CPUs, %u to %u MHz, which we may set", cluster->name,
                     cluster->cpu_count, cluster->min_khz / 1000, cluster->max_khz / 1000);
    else
        findings_add(findings, "cpufreq", VERDICT_NOTE,
                     cluster->max_khz
                         ? "enable the hwctld service, and join the group eoffload"
                         : "load the board's cpufreq driver; a virtual machine has none",
                     "%s: %s", cluster->name, hwctl_message(hwctl));
}

static void check_cpufreq(struct findings *findings, const char *sysfs)
{
    struct hwctl *hwctl;
    if (hwctl_open(sysfs, &hwctl) < 0) {
        findings_add(findings, "cpufreq", VERDICT_FAILED, "mount /sys, or unset EOFFLOAD_SYSFS",
                     "%s", hwctl_message(hwctl));
    } else {
        for (size_t i = 0; i < hwctl_cluster_count(hwctl); i++)
            check_cluster(findings, hwctl, i);
    }
    hwctl_close(hwctl);
}

static const char *sensor_remedy(int failure)
{
    if (failure == -EACCES || failure == -EPERM)
        return "run as root to read them";
    if (failure == -EAGAIN)
        return "unplug the charger to measure";
    return "none is needed for estimates; to calibrate, use a machine that has one that works";
}

static void report_meter(struct findings *findings, struct power_meter *meter)
{
    char names[400] = "";
    struct power_channel channel;
    for (size_t i = 0; power_meter_channel(meter, i, &channel); i++) {
        size_t used = strlen(names);
        if (channel.counted)
            snprintf(names + used, sizeof names - used, "%s%s", used ? " + " : "", channel.name);
    }
    findings_add(findings, "sensors", VERDICT_OK, NULL, "power is measured through %s: %s",
                 power_meter_source(meter), names);
}

static void check_sensors(struct findings *findings, const char *sysfs)
{
    struct power_meter *meter = NULL;
    struct error error;
    int result = power_meter_open(sysfs, 1, &meter, &error);
    if (result == 0)
        report_meter(findings, meter);
    else
        findings_add(findings, "sensors", VERDICT_NOTE, sensor_remedy(result), "%s", error.message);
    power_meter_close(meter);
}

static void become_nothing(UNUSED void *context)
{
    _exit(0);
}

static void ignore_start(UNUSED void *context, UNUSED pid_t program)
{
}

static void ignore_end(UNUSED void *context)
{
}

static void check_ebpf(struct findings *findings)
{
    const struct counter_job job = {.method = COUNTER_EBPF,
                                    .become = become_nothing,
                                    .on_start = ignore_start,
                                    .on_end = ignore_end};
    static struct counter_result result;
    struct error error;
    if (counter_run(&job, &result, &error) == 0)
        findings_add(findings, "ebpf", VERDICT_OK, NULL,
                     "system calls can be counted in the kernel");
    else
        findings_add(findings, "ebpf", VERDICT_NOTE,
                     "run as root for speed; otherwise ptrace counts them", "%s", error.message);
}

static void check_chromium(struct findings *findings)
{
    AUTO_FREE char *browser = child_find_program(DEFAULT_BROWSER);
    if (browser)
        findings_add(findings, "chromium", VERDICT_OK, NULL, "%s", browser);
    else
        findings_add(findings, "chromium", VERDICT_NOTE,
                     "install chromium to use eoffload fps; eoffload browse takes Firefox too",
                     "it is not on PATH");
}

void check_machine(struct findings *findings, const struct settings *settings)
{
    const char *sysfs = settings_get(settings, SETTING_SYSFS);
    check_cpufreq(findings, sysfs);
    check_sensors(findings, sysfs);
    check_ebpf(findings);
    check_chromium(findings);
}
