/* The machine's own batteries. */
#include "hwctl/sense/power_source.h"

#include "hwctl/sysfs.h"

#include <string.h>

static bool says(const char *folder, const char *name, const char *word)
{
    struct sysfs_text contents;
    return sysfs_read(folder, name, &contents) == 0 && strcmp(contents.text, word) == 0;
}

static int find_battery(const char *folder, struct sensors *sensors)
{
    /* A mouse's battery has the scope "Device". */
    if (!says(folder, "type", "Battery") || says(folder, "scope", "Device") ||
        says(folder, "present", "0"))
        return 0;
    struct sensor sensor = {.kind = SENSOR_MICROWATTS, .files = {"power_now"}};
    int64_t power = 0;
    if (sysfs_read_number(folder, "power_now", &power) < 0 || power == 0) {
        if (sysfs_exists(folder, "current_now"))
            sensor = (struct sensor){.kind = SENSOR_VOLTS_AMPERES,
                                     .files = {"voltage_now", "current_now"},
                                     .watts_per_unit = 1e-6 * 1e-6};
        else if (!sysfs_exists(folder, "power_now"))
            return 0;
    }
    snprintf(sensor.name, sizeof sensor.name, "%.63s", strrchr(folder, '/') + 1);
    sensor.battery = true;
    sensor.counted = true;
    return sensors_add(sensors, folder, &sensor);
}

int battery_find(const char *sysfs, struct sensors *sensors)
{
    return sensors_scan(sysfs, "power_supply", sensors, find_battery);
}
