#include "preload/browser/placement.h"

#include "common/file.h"
#include "common/text.h"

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
    placement_read_limits(placement);
    placement->stat_path = sysfs ? text_format("%s/../proc/stat", sysfs) : NULL;
    if (!placement->stat_path || access(placement->stat_path, R_OK) < 0) {
        free(placement->stat_path);
        if (!(placement->stat_path = strdup("/proc/stat")))
            return error_set(error, -ENOMEM, "out of memory");
    }
    const char *points = settings_get(settings, SETTING_OPERATING_POINTS);
    return points ? fps_machine_read_power(&placement->machine, points, error) : 0;
}

void placement_close(struct placement *placement)
{
    hwctl_close(TAKE(placement->hwctl));
    free(TAKE(placement->stat_path));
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

void placement_read_limits(struct placement *placement)
{
    for (size_t i = 0; i < placement->machine.cluster_count; i++) {
        uint32_t min_khz, max_khz;
        if (hwctl_limits(placement->hwctl, i, &min_khz, &max_khz) == 0)
            fps_machine_limit(&placement->machine, i, min_khz, max_khz);
    }
}

/* One that has ended or may not move is no reason to give up the frequency. Of the browser's own
 * process, with its dozens of idle threads, it is the main one that handles input. */
static bool pin(struct placement *placement, struct crew *crew, size_t chosen)
{
    struct hwctl_pin pins[CREW_MOST];
    size_t count = 0;
    for (struct member *member = crew->members; member < crew->members + crew->count; member++) {
        size_t cluster = member->draws ? chosen : chosen == 0;
        if (!member->works || member->cluster == (int)cluster ||
            cluster == placement->machine.cluster_count)
            continue;
        member->cluster = (int)cluster;
        pins[count++] = (struct hwctl_pin){
            member->id, member->is_thread || member->id == crew->browser, cluster};
    }
    hwctl_pin_several(placement->hwctl, pins, count);
    return count > 0;
}

static int set_frequency(struct placement *placement, const struct fps_setting *before)
{
    const struct fps_setting *now = placement->held;
    int status = hwctl_set_frequency(placement->hwctl, now->cluster, now->khz, now->khz);
    if (status >= 0 && before && before->cluster != now->cluster)
        status = hwctl_set_frequency(placement->hwctl, before->cluster, 0, 0);
    return status;
}

int placement_hold(struct placement *placement, struct crew *crew,
                   const struct fps_setting *setting, struct error *error)
{
    const struct fps_setting *before = placement->held;
    size_t cluster = setting->cluster;
    placement->held = setting;
    bool changed = setting != before;
    int status = changed ? set_frequency(placement, before) : 0;
    if (status < 0) {
        explain(placement, status, error);
        placement_release(placement);
        return status;
    }
    for (size_t i = 0; !before && i < crew->count; i++)
        crew->members[i].cluster = -1;
    return pin(placement, crew, cluster) || changed;
}

void placement_release(struct placement *placement)
{
    if (TAKE(placement->held))
        hwctl_release(placement->hwctl);
}
