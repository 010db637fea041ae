#include "predictor/fps/machine.h"

#include "common/table.h"

#include <errno.h>
#include <math.h>

/* Dynamic power is capacitance x volts^2 x frequency. A core's capacitance grows about as the
 * square of its speed, and its voltage by about half from the lowest frequency to the highest. */
static double guess_power(double top_speed, double share_of_top)
{
    double volts = 0.65 + 0.35 * share_of_top;
    return top_speed * top_speed * volts * volts * share_of_top;
}

int fps_machine_add_cluster(struct fps_machine *machine, const char *name, unsigned first_cpu,
                            double top_speed, const uint32_t *steps_khz, size_t step_count)
{
    if (step_count == 0 || machine->cluster_count == FPS_MOST_CLUSTERS)
        return -ERANGE;
    size_t kept = MIN(step_count, FPS_MOST_STEPS);
    struct fps_cluster *cluster = &machine->clusters[machine->cluster_count];
    *cluster = (struct fps_cluster){
        .first_cpu = first_cpu, .first_setting = machine->setting_count, .setting_count = kept};
    snprintf(cluster->name, sizeof cluster->name, "%s", name);
    for (size_t i = 0; i < kept; i++) {
        uint32_t khz = steps_khz[kept > 1 ? i * (step_count - 1) / (kept - 1) : 0];
        double share = (double)khz / steps_khz[step_count - 1];
        machine->settings[machine->setting_count++] = (struct fps_setting){
            machine->cluster_count, khz, top_speed * share, guess_power(top_speed, share)};
    }
    fps_machine_limit(machine, machine->cluster_count++, 0, UINT32_MAX);
    return 0;
}

/* No CPU comes near these, so a figure beyond them is in another unit. */
#define LEAST_KHZ 1e4
#define MOST_KHZ 2e7
#define LEAST_MICROVOLTS 1e4

enum column {
    CPUS,
    KHZ,
    MICROVOLTS,
    COEFFICIENT,
    COLUMN_COUNT
};

static const char *const column_names[] = {"cpus", "khz", "microvolts", "dynamic_power_coefficient",
                                           NULL};

/* Takes the voltage of the cluster's operating point that is nearest in frequency. */
static int look_up_power(const struct table *table, const int *columns,
                         const struct fps_cluster *cluster, struct fps_setting *setting,
                         struct error *error)
{
    double nearest = INFINITY;
    for (size_t row = 0; row < table_row_count(table); row++) {
        const char *cpus = table_text(table, row, columns[CPUS]);
        char *end;
        unsigned long first_cpu = strtoul(cpus, &end, 10);
        if (end == cpus)
            return table_reject(table, row, columns[CPUS], "a list of CPUs such as 0-3", error);
        double values[COLUMN_COUNT];
        for (int i = KHZ; i < COLUMN_COUNT; i++) {
            if (table_number(table, row, columns[i], &values[i], error) < 0)
                return -EINVAL;
            if (values[i] <= 0)
                return table_reject(table, row, columns[i], "a positive number", error);
        }
        if (values[KHZ] >= MOST_KHZ)
            return table_reject(table, row, columns[KHZ], "in kHz; these look like Hz", error);
        if (values[KHZ] < LEAST_KHZ)
            return table_reject(table, row, columns[KHZ], "in kHz; these look like MHz", error);
        if (values[MICROVOLTS] < LEAST_MICROVOLTS)
            return table_reject(table, row, columns[MICROVOLTS],
                                "in microvolts; these look like volts or millivolts", error);
        double distance = fabs(values[KHZ] - setting->khz);
        if (first_cpu == cluster->first_cpu && distance < nearest) {
            nearest = distance;
            double volts = values[MICROVOLTS] / 1e6;
            setting->power = values[COEFFICIENT] * volts * volts * setting->khz / 1e3;
        }
    }
    if (isinf(nearest))
        return error_set(error, -EINVAL, "\"%s\" has no row whose cpus start at %u, for cluster %s",
                         table_path(table), cluster->first_cpu, cluster->name);
    return 0;
}

int fps_machine_read_power(struct fps_machine *machine, const char *path, struct error *error)
{
    struct table *table = NULL;
    int status = table_read(path, column_names, &table, error);
    int columns[COLUMN_COUNT];
    for (int i = 0; i < COLUMN_COUNT && status >= 0; i++)
        status = columns[i] = table_require_column(table, column_names[i], error);
    struct fps_machine changed = *machine;
    for (size_t i = 0; i < changed.setting_count && status >= 0; i++) {
        struct fps_setting *setting = &changed.settings[i];
        status = look_up_power(table, columns, &changed.clusters[setting->cluster], setting, error);
    }
    table_free(table);
    if (status < 0)
        return status;
    *machine = changed;
    return 0;
}

void fps_machine_limit(struct fps_machine *machine, size_t cluster, uint32_t min_khz,
                       uint32_t max_khz)
{
    struct fps_cluster *limited = &machine->clusters[cluster];
    size_t first = limited->first_setting, last = first + limited->setting_count - 1;
    while (last > first && machine->settings[last].khz > max_khz)
        last--;
    while (first < last && machine->settings[first].khz < min_khz)
        first++;
    limited->first_allowed = first;
    limited->last_allowed = last;
}

size_t fps_machine_fastest(const struct fps_machine *machine)
{
    size_t fastest = machine->clusters[0].last_allowed;
    for (size_t i = 1; i < machine->cluster_count; i++) {
        size_t top = machine->clusters[i].last_allowed;
        if (machine->settings[top].speed > machine->settings[fastest].speed)
            fastest = top;
    }
    return fastest;
}
