#include "hwctl/sense/power.h"

#include "common/clock.h"
#include "common/thread.h"
#include "hwctl/sense/power_source.h"

#include <errno.h>
#include <string.h>

/* RAPL's counters move every millisecond. One that stands still this long is not wired up. */
#define STUCK_SECONDS 1.0

static const struct source {
    const char *name;
    int (*find)(const char *sysfs, struct sensors *sensors);
} sources[] = {{"powercap", powercap_find}, {"hwmon", hwmon_find}, {"battery", battery_find}};

struct tally {
    double last; /* what the sensor gave */
    double joules;
};

struct power_meter {
    const struct source *source;
    struct sensors sensors;
    uint64_t period_ns;
    pthread_t thread;
    pthread_cond_t wake;
    pthread_mutex_t mutex; /* guards the rest */
    struct tally *tallies;
    uint64_t first_ns;
    uint64_t last_ns;
    bool closing;
    int failure;
    struct error error;
};

static int add_sample(const struct sensor *sensor, struct tally *tally, double seconds,
                      struct error *error)
{
    double value;
    int result = sensor_read(sensor, &value, error);
    if (result < 0)
        return result;
    if (sensor->kind != SENSOR_MICROJOULES)
        tally->joules += (tally->last + value) / 2 * seconds;
    else if (value >= tally->last)
        tally->joules += (value - tally->last) * 1e-6;
    else if ((double)sensor->wraps_at >= tally->last)
        tally->joules += ((double)sensor->wraps_at - tally->last + value) * 1e-6;
    else
        return error_set(error, -EIO, "the counter in %s has gone backwards", sensor->folder);
    tally->last = value;
    return result;
}

/* A laptop with two batteries uses one at a time, but one it must use. */
static int check_not_all_idle(const struct power_meter *meter, size_t idle, struct error *error)
{
    if (idle < meter->sensors.count)
        return 0;
    return error_set(error, -EAGAIN,
                     "no battery is discharging, so none shows what the machine draws; unplug the "
                     "charger");
}

static void sample(struct power_meter *meter)
{
    uint64_t now_ns = clock_now_ns();
    double seconds = clock_seconds(now_ns - meter->last_ns);
    meter->last_ns = now_ns;
    size_t idle = 0;
    for (size_t i = 0; i < meter->sensors.count && meter->failure == 0; i++) {
        int result =
            add_sample(&meter->sensors.items[i], &meter->tallies[i], seconds, &meter->error);
        idle += result == SENSOR_IDLE;
        meter->failure = MIN(result, 0);
    }
    if (meter->failure == 0)
        meter->failure = check_not_all_idle(meter, idle, &meter->error);
}

static void *sample_regularly(void *argument)
{
    struct power_meter *meter = argument;
    pthread_mutex_lock(&meter->mutex);
    uint64_t due_ns = meter->first_ns + meter->period_ns;
    while (!meter->closing && meter->failure == 0) {
        if (thread_wait_until(&meter->wake, &meter->mutex, due_ns))
            continue;
        sample(meter);
        /* A sensor that is slower than the rate must still leave readers a turn. */
        due_ns = MAX(due_ns + meter->period_ns, clock_now_ns() + meter->period_ns / 2);
    }
    pthread_mutex_unlock(&meter->mutex);
    return NULL;
}

/* Leaves out the channels that cannot be read, if the total does not need them. */
static int take_first_sample(struct power_meter *meter, struct error *error)
{
    struct sensors *sensors = &meter->sensors;
    meter->first_ns = meter->last_ns = clock_now_ns();
    size_t idle = 0;
    for (size_t i = 0; i < sensors->count;) {
        struct sensor *sensor = &sensors->items[i];
        int result = sensor_read(sensor, &meter->tallies[i].last, error);
        if (result >= 0) {
            idle += result == SENSOR_IDLE;
            i++;
        } else if (sensor->counted) {
            return result;
        } else {
            free(sensor->folder);
            memmove(sensor, sensor + 1, (--sensors->count - i) * sizeof *sensor);
        }
    }
    return check_not_all_idle(meter, idle, error);
}

static void clear_source(struct power_meter *meter)
{
    sensors_clear(&meter->sensors);
    free(TAKE(meter->tallies));
}

static int try_source(struct power_meter *meter, const char *sysfs, struct error *error)
{
    int result = meter->source->find(sysfs, &meter->sensors);
    if (result == 0 && meter->sensors.count == 0)
        return -ENODEV;
    if (result < 0 || !(meter->tallies = calloc(meter->sensors.count, sizeof *meter->tallies)))
        return error_set(error, -ENOMEM, "out of memory");
    return take_first_sample(meter, error);
}

/* If none works, the error is that of the best one that is there. */
static int choose_source(struct power_meter *meter, const char *sysfs, struct error *error)
{
    int failure = error_set(error, -ENODEV,
                            "no power sensor was found in %s/class: no powercap zone, hwmon rail "
                            "monitor or battery",
                            sysfs);
    for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
        meter->source = &sources[i];
        int result = try_source(meter, sysfs, failure == -ENODEV ? error : NULL);
        if (result == 0)
            return 0;
        clear_source(meter);
        if (failure == -ENODEV)
            failure = result;
    }
    return failure;
}

int power_meter_open(const char *sysfs, unsigned hz, struct power_meter **opened,
                     struct error *error)
{
    *opened = NULL;
    if (hz < 1 || hz > POWER_MOST_HZ)
        return error_set(error, -EINVAL, "cannot sample at %u Hz; choose from 1 to %d", hz,
                         POWER_MOST_HZ);
    AUTO_FREE struct power_meter *meter = malloc(sizeof *meter);
    if (!meter)
        return error_set(error, -ENOMEM, "out of memory");
    *meter = (struct power_meter){.period_ns = NS_PER_S / hz,
                                  .wake = PTHREAD_COND_INITIALIZER,
                                  .mutex = PTHREAD_MUTEX_INITIALIZER};
    int status = choose_source(meter, sysfs ? sysfs : "/sys", error);
    if (status < 0)
        return status;
    if ((status = thread_start(&meter->thread, "power meter", sample_regularly, meter)) < 0) {
        clear_source(meter);
        return error_set(error, status, "cannot start a thread: %s", strerror(-status));
    }
    *opened = TAKE(meter);
    return 0;
}

void power_meter_close(struct power_meter *meter)
{
    if (!meter)
        return;
    pthread_mutex_lock(&meter->mutex);
    meter->closing = true;
    pthread_cond_signal(&meter->wake);
    pthread_mutex_unlock(&meter->mutex);
    pthread_join(meter->thread, NULL);
    clear_source(meter);
    free(meter);
}

const char *power_meter_source(const struct power_meter *meter)
{
    return meter->source->name;
}

int power_meter_read(struct power_meter *meter, struct power_reading *reading, struct error *error)
{
    pthread_mutex_lock(&meter->mutex);
    sample(meter);
    struct power_reading total = {.seconds = clock_seconds(meter->last_ns - meter->first_ns)};
    for (size_t i = 0; i < meter->sensors.count; i++)
        total.joules += meter->sensors.items[i].counted ? meter->tallies[i].joules : 0;
    int result = meter->failure;
    if (result < 0)
        error_format(error, "%s", meter->error.message);
    else if (total.joules == 0 && total.seconds >= STUCK_SECONDS)
        result =
            error_set(error, -ENODATA,
                      "the %s sensor has shown no power at all for %.0f s, so it does not work",
                      meter->source->name, total.seconds);
    else
        *reading = total;
    pthread_mutex_unlock(&meter->mutex);
    return result;
}

bool power_meter_channel(struct power_meter *meter, size_t index, struct power_channel *channel)
{
    if (index >= meter->sensors.count)
        return false;
    const struct sensor *sensor = &meter->sensors.items[index];
    pthread_mutex_lock(&meter->mutex);
    *channel = (struct power_channel){sensor->name, meter->tallies[index].joules, sensor->counted};
    pthread_mutex_unlock(&meter->mutex);
    return true;
}
