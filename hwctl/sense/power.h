/*
 * Measured energy, from the best source that the machine has: powercap (RAPL), then hwmon, then a
 * Raspberry Pi 5's power chip, then a discharging battery. A sensor that cannot be read, or that
 * stands still, is an error, never 0 W.
 */
#ifndef HWCTL_SENSE_POWER_H
#define HWCTL_SENSE_POWER_H

#include "common/error.h"

#include <stdbool.h>

#define POWER_MOST_HZ 100

struct power_meter;

struct power_reading {
    double joules; /* since the meter was opened or restarted */
    double seconds;
};

struct power_channel {
    const char *name; /* "package-0", "vdd_arm"; lasts as long as the meter */
    double joules;
    bool counted; /* false where it overlaps a channel that is in the total */
};

/* Starts a thread that samples `hz` times a second, from 1 to POWER_MOST_HZ. `sysfs` stands for
 * /sys, which NULL means. Returns 0, -ENODEV if the machine has no sensor, or another negative
 * errno if it has only ones that cannot be used. A fork waits until no sample is being taken. */
int power_meter_open(const char *sysfs, unsigned hz, struct power_meter **opened,
                     struct error *error);

/* Accepts NULL. */
void power_meter_close(struct power_meter *meter);

/* "powercap", "hwmon", "pmic" or "battery". */
const char *power_meter_source(const struct power_meter *meter);

/* Counts from now on. Thread-safe. */
void power_meter_restart(struct power_meter *meter);

/* Takes a sample now. Returns -ENODATA while the sensor has shown no energy at all. Once any sample
 * has failed, so does every later reading. Thread-safe. */
int power_meter_read(struct power_meter *meter, struct power_reading *reading, struct error *error);

/* One part of the last sample. Returns false past the last channel. Thread-safe. */
bool power_meter_channel(struct power_meter *meter, size_t index, struct power_channel *channel);

#endif
