#include "preload/browser/placement.h"

#include "common/file.h"
#include "common/text.h"
#include "preload/browser/processes.h"

#include <errno.h>
#include <string.h>

static int explain(const struct placement *placement, int status, struct error *error)
{
    return error_set(error, status, "%s", hwctl_message(placement->hwctl));
}

static void extend_name(struct fps_machine *machine, const char *text)
{
    size_t length = strlen(machine->name);
    snprintf(machine->name + length, sizeof machine->name - length, "%s%s", length ? " " : "",
             text);
}

/* Clusters alone do not tell two generations of a processor apart. */
static void name_processor(struct fps_machine *machine)
{
    AUTO_FREE char *text = NULL;
    if (file_read("/proc/cpuinfo", 4 * MIB, &text, NULL) < 0)
        return;
    char *line = strstr(text, "CPU part");
    line = line ? line : strstr(text, "model name");
    if (line && strsep(&line, ":") && line)
        extend_name(machine, text_trim(strsep(&line, "\n")));
}

static int add_cluster(struct fps_machine *machine, const struct hwctl_cluster *cluster,
                       struct error *error)
{
    if (cluster->step_count == 0)
        return error_set(error, -ENOTSUP, "this machine has no cpufreq for CPU %u",
                         cluster->cpus[0]);
    if (fps_machine_add_cluster(machine, cluster->name, cluster->cpus[0],
                                cluster->capacity / 1024.0, cluster->steps_khz,
                                cluster->step_count) < 0)
        return error_set(error, -ERANGE, "this machine has more than %d clusters",
                         FPS_MOST_CLUSTERS);
    char part[64];
    snprintf(part, sizeof part, "%s:%zux%uMHz", cluster->name, cluster->cpu_count,
             cluster->max_khz / 1000);
    extend_name(machine, part);
    return 0;
}

int placement_open(struct placement *placement, const struct settings *settings,
                   struct error *error)
{
    memset(placement, 0, sizeof *placement);
    const char *sysfs = settings_get(settings, SETTING_SYSFS);
    int status = hwctl_open(sysfs, &placement->hwctl);
    if (status < 0)
        return explain(placement, status, error);
    for (size_t i = 0; i < hwctl_cluster_count(placement->hwctl); i++) {
        status = add_cluster(&placement->machine, hwctl_cluster(placement->hwctl, i), error);
        if (status < 0)
            return status;
    }
    if (!sysfs)
        name_processor(&placement->machine);
    const char *points = settings_get(settings, SETTING_OPERATING_POINTS);
    return points ? fps_machine_read_power(&placement->machine, points, error) : 0;
}

void placement_close(struct placement *placement)
{
    hwctl_close(TAKE(placement->hwctl));
    placement->held = NULL;
}

int placement_check(struct placement *placement, struct error *error)
{
    for (size_t i = 0; i < placement->machine.cluster_count; i++) {
        int method = hwctl_method(placement->hwctl, i);
        if (method < 0 || method == HWCTL_PINNING_ONLY)
            return explain(placement, method < 0 ? method : -EPERM, error);
    }
    return 0;
}

/* Every renderer moves: a page's frames may be in several, and hidden tabs draw nothing. A process
 * that has ended or may not move is no reason to give up the frequency. */
static void pin(struct placement *placement, pid_t browser, size_t cluster)
{
    struct chromium_processes processes;
    chromium_processes_find(browser, &processes);
    for (size_t i = 0; i < processes.count; i++) {
        if (processes.items[i].is_renderer)
            hwctl_pin_process(placement->hwctl, processes.items[i].pid, cluster);
        else if (placement->machine.cluster_count > 1)
            hwctl_pin_process(placement->hwctl, processes.items[i].pid, cluster == 0 ? 1 : 0);
    }
}

int placement_hold(struct placement *placement, pid_t browser, const struct fps_setting *setting,
                   struct error *error)
{
    const struct fps_setting *before = placement->held;
    if (setting == before)
        return 0;
    placement->held = setting;
    int status =
        hwctl_set_frequency(placement->hwctl, setting->cluster, setting->khz, setting->khz);
    if (status >= 0 && (!before || before->cluster != setting->cluster)) {
        if (before)
            status = hwctl_set_frequency(placement->hwctl, before->cluster, 0, 0);
        pin(placement, browser, setting->cluster);
    }
    if (status >= 0)
        return 0;
    explain(placement, status, error);
    placement_release(placement);
    return status;
}

void placement_release(struct placement *placement)
{
    if (TAKE(placement->held))
        hwctl_release(placement->hwctl);
}
