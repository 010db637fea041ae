/* What the power meter needs from each kind of sensor. */
#ifndef HWCTL_SENSE_POWER_SOURCE_H
#define HWCTL_SENSE_POWER_SOURCE_H

#include "common/error.h"

#include <stdbool.h>
#include <stdint.h>

enum sensor_kind {
    SENSOR_MICROJOULES, /* a counter in `files[0]` */
    SENSOR_MICROWATTS,  /* in `files[0]` */
    SENSOR_VOLTS_AMPERES,
    SENSOR_PMIC
};

struct sensor {
    char name[64];
    char *folder;
    char files[2][32];
    enum sensor_kind kind;
    double watts_per_unit; /* of the product of the two files */
    int64_t wraps_at;      /* for a counter; 0 if it does not */
    bool battery;          /* tells the machine's power only while it discharges */
    bool counted;
};

struct sensors {
    struct sensor *items;
    size_t count;
    size_t capacity;
};

/* Adds a copy that has a copy of `folder`. Returns 0 or -ENOMEM. */
int sensors_add(struct sensors *sensors, const char *folder, const struct sensor *sensor);

void sensors_clear(struct sensors *sensors);

/* Calls `find` on each folder of the class, in the order of their numbers, until it fails. */
int sensors_scan(const char *sysfs, const char *class_name, struct sensors *sensors,
                 int (*find)(const char *folder, struct sensors *sensors));

#define SENSOR_IDLE 1

/* Gives microjoules for a counter, and watts otherwise. Returns 0, a negative errno, or SENSOR_IDLE
 * and 0 W for a battery that is not discharging. */
int sensor_read(const struct sensor *sensor, double *value, struct error *error);

/* Each adds the sensors that are there, readable or not, and returns 0 or -ENOMEM. */
int powercap_find(const char *sysfs, struct sensors *sensors);
int hwmon_find(const char *sysfs, struct sensors *sensors);
int pmic_find(const char *sysfs, struct sensors *sensors);
int battery_find(const char *sysfs, struct sensors *sensors);

/* If this sensor is a later die of some package, returns that package's first; otherwise NULL. */
const struct sensor *powercap_first_die(const struct sensors *sensors, size_t index);

/* The sum of the power chip's rails. Returns 0 or a negative errno. */
int pmic_read(double *watts, struct error *error);

#endif
