#include "hwctl/sense/power_source.h"

#include "common/array.h"
#include "hwctl/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <string.h>

int sensors_add(struct sensors *sensors, const char *folder, const struct sensor *sensor)
{
    AUTO_FREE char *copy = strdup(folder);
    if (!copy || ARRAY_RESERVE(sensors->items, sensors->capacity, sensors->count + 1) < 0)
        return -ENOMEM;
    sensors->items[sensors->count] = *sensor;
    sensors->items[sensors->count++].folder = TAKE(copy);
    return 0;
}

void sensors_clear(struct sensors *sensors)
{
    for (size_t i = 0; i < sensors->count; i++)
        free(sensors->items[i].folder);
    free(sensors->items);
    *sensors = (struct sensors){0};
}

int sensors_scan(const char *sysfs, const char *class_name, struct sensors *sensors,
                 int (*find)(const char *folder, struct sensors *sensors))
{
    struct sysfs_path class_folder, folder;
    struct dirent **entries;
    int count = scandir(sysfs_path(&class_folder, "%s/class/%s", sysfs, class_name), &entries, NULL,
                        versionsort);
    if (count < 0)
        return errno == ENOMEM ? -ENOMEM : 0;
    int result = 0;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (result == 0 && name[0] != '.')
            result = find(sysfs_path(&folder, "%s/%s", class_folder.text, name), sensors);
        free(entries[i]);
    }
    free(entries);
    return result;
}

static int explain(const struct sensor *sensor, const char *name, int result, struct error *error)
{
    /* -ENODEV is kept for a machine that has no sensor. */
    return error_set(error, result == -ENODEV ? -EIO : result, "cannot read %s/%s: %s%s",
                     sensor->folder, name,
                     result == -EBADMSG ? "it holds no number" : strerror(-result),
                     result == -EACCES ? "; run as root, or let your group read it" : "");
}

static int read_file(const struct sensor *sensor, size_t file, double *value, struct error *error)
{
    int64_t number = 0;
    int result = sysfs_read_number(sensor->folder, sensor->files[file], &number);
    *value = (double)number;
    return result < 0 ? explain(sensor, sensor->files[file], result, error) : 0;
}

int sensor_read(const struct sensor *sensor, double *value, struct error *error)
{
    if (sensor->kind == SENSOR_PMIC)
        return pmic_read(value, error);
    if (sensor->battery) {
        *value = 0;
        struct sysfs_text status;
        int result = sysfs_read(sensor->folder, "status", &status);
        if (result < 0)
            return explain(sensor, "status", result, error);
        if (strcmp(status.text, "Discharging") != 0)
            return SENSOR_IDLE;
    }
    int result = read_file(sensor, 0, value, error);
    if (result < 0 || sensor->kind == SENSOR_MICROJOULES)
        return result;
    double factor = 1e-6;
    if (sensor->kind == SENSOR_VOLTS_AMPERES) {
        result = read_file(sensor, 1, &factor, error);
        factor *= sensor->watts_per_unit;
    }
    /* Drivers disagree on the sign of a current that flows out of a battery. */
    *value = fabs(*value * factor);
    return result;
}
