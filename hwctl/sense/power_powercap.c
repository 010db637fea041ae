/* RAPL's zones, some of which contain or repeat others. */
#include "hwctl/sense/power_source.h"

#include "hwctl/sysfs.h"

#include <string.h>

static const char *zone_of(const char *folder)
{
    return strrchr(folder, '/') + 1;
}

static int find_zone(const char *folder, struct sensors *sensors)
{
    if (!sysfs_exists(folder, "energy_uj"))
        return 0;
    struct sensor sensor = {.files = {"energy_uj"}, .kind = SENSOR_MICROJOULES};
    struct sysfs_text name;
    bool named = sysfs_read(folder, "name", &name) == 0;
    snprintf(sensor.name, sizeof sensor.name, "%.63s", named ? name.text : zone_of(folder));
    sysfs_read_number(folder, "max_energy_range_uj", &sensor.wraps_at);
    return sensors_add(sensors, folder, &sensor);
}

static bool is_mmio(const struct sensor *sensor)
{
    return strstr(zone_of(sensor->folder), "-mmio:") != NULL;
}

static bool is_platform(const struct sensor *sensor)
{
    return strncmp(sensor->name, "psys", strlen("psys")) == 0;
}

/* "intel-rapl:0:1" lies inside "intel-rapl:0", yet memory is not part of its package's figure. */
static bool is_part_of_another(const struct sensor *sensor)
{
    const char *zone = zone_of(sensor->folder);
    return strchr(zone, ':') != strrchr(zone, ':') && strcmp(sensor->name, "dram") != 0;
}

/*
 * The total is that of the packages (or their dies) and their memory. The MMIO zones are the same
 * counters again. psys takes in the packages, but many boards leave it unwired, so it is counted
 * only where there is nothing else.
 */
static int preference(const struct sensor *sensor)
{
    return is_part_of_another(sensor) ? 3 : is_platform(sensor) ? 2 : is_mmio(sensor) ? 1 : 0;
}

int powercap_find(const char *sysfs, struct sensors *sensors)
{
    int result = sensors_scan(sysfs, "powercap", sensors, find_zone);
    int best = INT_MAX;
    for (size_t i = 0; i < sensors->count; i++)
        best = MIN(best, preference(&sensors->items[i]));
    for (size_t i = 0; i < sensors->count; i++)
        sensors->items[i].counted = preference(&sensors->items[i]) == best;
    return result;
}

/* Dies are called "package-0-die-1". */
const struct sensor *powercap_first_die(const struct sensors *sensors, size_t index)
{
    const struct sensor *sensor = &sensors->items[index];
    const char *die = strstr(sensor->name, "-die-");
    for (size_t i = 0; die && i < index; i++) {
        const struct sensor *other = &sensors->items[i];
        if (other->counted &&
            strncmp(other->name, sensor->name, (size_t)(die - sensor->name) + strlen("-die-")) == 0)
            return other;
    }
    return NULL;
}
