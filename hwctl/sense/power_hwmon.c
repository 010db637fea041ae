/* Monitors on a board's power rails, such as the INA231 and INA3221, and whole-machine meters. */
#include "hwctl/sense/power_source.h"

#include "common/text.h"
#include "hwctl/sysfs.h"

#include <string.h>

#define INA3221_CHANNELS 3
#define MOST_CHANNELS 8

static int read_channel_file(const char *folder, const char *type, unsigned channel,
                             const char *item, struct sysfs_text *contents)
{
    char name[32];
    snprintf(name, sizeof name, "%s%u_%s", type, channel, item);
    return sysfs_read(folder, name, contents);
}

static void name_channel(const char *folder, const char *type, unsigned channel,
                         struct sensor *sensor)
{
    struct sysfs_text label;
    if (read_channel_file(folder, type, channel, "label", &label) == 0 ||
        sysfs_read(folder, "label", &label) == 0)
        snprintf(sensor->name, sizeof sensor->name, "%.63s", label.text);
    else
        snprintf(sensor->name, sizeof sensor->name, "%.40s.%u", strrchr(folder, '/') + 1, channel);
}

static int find_power_channel(const char *folder, unsigned channel, struct sensors *sensors)
{
    struct sensor sensor = {.kind = SENSOR_MICROWATTS};
    snprintf(sensor.files[0], sizeof sensor.files[0], "power%u_input", channel);
    if (!sysfs_exists(folder, sensor.files[0]))
        snprintf(sensor.files[0], sizeof sensor.files[0], "power%u_average", channel);
    if (!sysfs_exists(folder, sensor.files[0]))
        return 0;
    name_channel(folder, "power", channel, &sensor);
    return sensors_add(sensors, folder, &sensor);
}

static int find_volt_ampere_channel(const char *folder, unsigned channel, struct sensors *sensors)
{
    struct sensor sensor = {.kind = SENSOR_VOLTS_AMPERES, .watts_per_unit = 1e-3 * 1e-3};
    snprintf(sensor.files[0], sizeof sensor.files[0], "in%u_input", channel);
    snprintf(sensor.files[1], sizeof sensor.files[1], "curr%u_input", channel);
    struct sysfs_text enabled;
    read_channel_file(folder, "in", channel, "enable", &enabled);
    if (!sysfs_exists(folder, sensor.files[1]) || strcmp(enabled.text, "0") == 0)
        return 0;
    name_channel(folder, "in", channel, &sensor);
    return sensors_add(sensors, folder, &sensor);
}

/* Graphics cards, chargers and batteries have hwmon folders too, which are not the machine's draw.
 */
static bool is_rail_monitor(const char *chip)
{
    static const char *const prefixes[] = {"ina",         "pac19",        "ltc29",
                                           "ltc4",        "isl28",        "adm127",
                                           "power_meter", "scmi_sensors", "scpi_sensors"};
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
        if (strncasecmp(chip, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return false;
}

static int find_chip(const char *folder, struct sensors *sensors)
{
    struct sysfs_text chip;
    sysfs_read(folder, "name", &chip);
    /* ACPI's meter keeps its files with the device. */
    struct sysfs_path device;
    if (!chip.text[0] ||
        (strcmp(chip.text, "power_meter") == 0 && !sysfs_exists(folder, "power1_average"))) {
        folder = sysfs_path(&device, "%s/device", folder);
        sysfs_read(folder, "name", &chip);
    }
    if (!is_rail_monitor(chip.text))
        return 0;
    size_t before = sensors->count;
    int result = 0;
    for (unsigned channel = 1; channel <= MOST_CHANNELS && result == 0; channel++)
        result = find_power_channel(folder, channel, sensors);
    if (sensors->count > before)
        return result;
    /* The INA3221's fourth current is the sum of the three. */
    for (unsigned channel = 1; channel <= INA3221_CHANNELS && result == 0; channel++)
        result = find_volt_ampere_channel(folder, channel, sensors);
    return result;
}

/* A Jetson's VDD_IN or POM_5V_IN feeds its other rails. */
static bool is_board_input(const struct sensor *sensor)
{
    const char *last_word = strrchr(sensor->name, '_');
    return text_same_name(last_word ? last_word + 1 : sensor->name, "in");
}

/* The AGX Orin's memory rail hangs off VIN_SYS_5V0. */
static bool is_fed_by_another(const struct sensor *sensor)
{
    return text_same_name(sensor->name, "VDDQ_VDD2_1V8AO");
}

int hwmon_find(const char *sysfs, struct sensors *sensors)
{
    int result = sensors_scan(sysfs, "hwmon", sensors, find_chip);
    bool has_input = false;
    for (size_t i = 0; i < sensors->count; i++)
        has_input |= is_board_input(&sensors->items[i]);
    for (size_t i = 0; i < sensors->count; i++) {
        struct sensor *sensor = &sensors->items[i];
        sensor->counted = has_input ? is_board_input(sensor) : !is_fed_by_another(sensor);
    }
    return result;
}
