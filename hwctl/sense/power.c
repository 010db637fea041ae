#include "hwctl/sense/power.h"

#include "common/clock.h"
#include "common/thread.h"
#include "hwctl/sense/power_source.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* What one counter may gain between our reading it under two names. */
#define MIRROR_MICROJOULES 250e3

static const struct source {
    const char *name;
    int (*find)(const char *sysfs, struct sensors *sensors);
    unsigned most_hz;
} sources[] = {
    {"powercap", powercap_find, POWER_MOST_HZ},
    {"hwmon", hwmon_find, POWER_MOST_HZ},
    {"pmic", pmic_find, 5}, /* each sample runs a program */
    {"battery", battery_find, POWER_MOST_HZ},
};

struct tally {
    double last; /* what the sensor gave */
    double joules;
    bool has_moved; /* in the last sample */
    long agreement; /* samples in which it equalled its twin, less those in which it did not */
    bool is_mirror;
};

struct power_meter {
    const struct source *source;
    struct sensors sensors;
    uint64_t period_ns;
    pthread_t thread;
    pthread_cond_t wake;
    struct tally *tallies; /* from here on, under the mutex */
    uint64_t first_ns;
    uint64_t last_ns;
    bool running, closing;
    int failure;
    struct error error;
};

/* A meter's owner forks what it measures, and the child would keep for ever any lock that a sample
 * held just then. So the thread holds this whenever it is not asleep, and a fork waits for it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void before_fork(void)
{
    pthread_mutex_lock(&mutex);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&mutex);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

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
    tally->has_moved = value != tally->last;
    tally->last = value;
    return result;
}

/* An AMD package shows its one counter for each die, where Intel's dies have their own. Only the
 * values tell which, and one sample may be torn by a pause between the two readings. */
static void find_mirrors(struct power_meter *meter)
{
    for (size_t i = 0; i < meter->sensors.count; i++) {
        const struct sensor *twin = powercap_first_die(&meter->sensors, i);
        if (!twin)
            continue;
        struct tally *tally = &meter->tallies[i];
        const struct tally *first = &meter->tallies[twin - meter->sensors.items];
        if (!tally->has_moved && !first->has_moved)
            continue;
        bool agrees = fabs(tally->last - first->last) <= MIRROR_MICROJOULES;
        tally->agreement += agrees ? 1 : -1;
        tally->is_mirror = tally->agreement + agrees > 0;
    }
}

static bool is_counted(const struct power_meter *meter, size_t index)
{
    return meter->sensors.items[index].counted && !meter->tallies[index].is_mirror;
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
    find_mirrors(meter);
    if (meter->failure == 0)
        meter->failure = check_not_all_idle(meter, idle, &meter->error);
}

static void *sample_regularly(void *argument)
{
    struct power_meter *meter = argument;
    pthread_mutex_lock(&mutex);
    meter->running = true;
    pthread_cond_signal(&meter->wake);
    uint64_t due_ns = meter->first_ns + meter->period_ns;
    while (!meter->closing) {
        if (thread_wait_until(&meter->wake, &mutex, due_ns))
            continue;
        sample(meter);
        /* A sensor that is slower than the rate must still leave readers a turn. */
        due_ns = MAX(due_ns + meter->period_ns, clock_now_ns() + meter->period_ns / 2);
    }
    pthread_mutex_unlock(&mutex);
    return NULL;
}

/* Returns once the thread is asleep, since a thread's start takes locks too. */
static int start_sampling(struct power_meter *meter)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&mutex);
    int result = thread_start(&meter->thread, "power meter", sample_regularly, meter);
    while (result == 0 && !meter->running)
        pthread_cond_wait(&meter->wake, &mutex);
    pthread_mutex_unlock(&mutex);
    return result;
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
            meter->tallies[i].has_moved = meter->tallies[i].last != 0;
            i++;
        } else if (sensor->counted) {
            return result;
        } else {
            free(sensor->folder);
            memmove(sensor, sensor + 1, (--sensors->count - i) * sizeof *sensor);
        }
    }
    find_mirrors(meter);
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
                            "monitor, power chip or battery",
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
    *meter = (struct power_meter){.wake = PTHREAD_COND_INITIALIZER};
    int status = choose_source(meter, sysfs ? sysfs : "/sys", error);
    if (status < 0)
        return status;
    meter->period_ns = NS_PER_S / MIN(hz, meter->source->most_hz);
    if ((status = start_sampling(meter)) < 0) {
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
    pthread_mutex_lock(&mutex);
    meter->closing = true;
    pthread_cond_signal(&meter->wake);
    pthread_mutex_unlock(&mutex);
    pthread_join(meter->thread, NULL);
    clear_source(meter);
    free(meter);
}

const char *power_meter_source(const struct power_meter *meter)
{
    return meter->source->name;
}

void power_meter_restart(struct power_meter *meter)
{
    pthread_mutex_lock(&mutex);
    sample(meter);
    meter->first_ns = meter->last_ns;
    for (size_t i = 0; i < meter->sensors.count; i++)
        meter->tallies[i].joules = 0;
    pthread_mutex_unlock(&mutex);
}

int power_meter_read(struct power_meter *meter, struct power_reading *reading, struct error *error)
{
    pthread_mutex_lock(&mutex);
    sample(meter);
    struct power_reading total = {.seconds = clock_seconds(meter->last_ns - meter->first_ns)};
    for (size_t i = 0; i < meter->sensors.count; i++)
        total.joules += is_counted(meter, i) ? meter->tallies[i].joules : 0;
    int result = meter->failure;
    if (result < 0)
        error_format(error, "%s", meter->error.message);
    else if (total.joules == 0)
        result = error_set(error, -ENODATA,
                           "the %s sensor showed no energy at all in %.3g s, so it is slow to "
                           "update or does not work",
                           meter->source->name, total.seconds);
    else
        *reading = total;
    pthread_mutex_unlock(&mutex);
    return result;
}

bool power_meter_channel(struct power_meter *meter, size_t index, struct power_channel *channel)
{
    if (index >= meter->sensors.count)
        return false;
    const struct sensor *sensor = &meter->sensors.items[index];
    pthread_mutex_lock(&mutex);
    *channel = (struct power_channel){sensor->name, meter->tallies[index].joules,
                                      is_counted(meter, index)};
    pthread_mutex_unlock(&mutex);
    return true;
}
