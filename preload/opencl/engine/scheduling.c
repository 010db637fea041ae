#include "preload/opencl/engine/scheduling.h"

#include <pthread.h>
#include <stdatomic.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/settings.h"
#include "common/text.h"
#include "hwctl/hwctl.h"
#include "preload/opencl/state/history.h"

/* A change of frequency takes about a millisecond each way. */
#define SHORTEST_SLOW_WAIT 0.05

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct scheduler *scheduler;
static enum scheduler_policy policy = SCHEDULER_POLICY_LOCAL;
static bool learns;

static struct {
    pthread_mutex_t lock; /* held through a wait: one lease serves one waiter */
    atomic_bool wanted;
    const char *sysfs;
    struct hwctl *hwctl;
} slowing = {.lock = PTHREAD_MUTEX_INITIALIZER};

int scheduling_open(const struct settings *settings, const char *program, struct error *error)
{
    int result = scheduler_open(settings, program, &scheduler, error);
    if (result < 0)
        return result;
    policy = scheduler_policy(scheduler);
    learns = scheduler_wants_reports(scheduler);
    const char *objective = settings_get(settings, SETTING_OBJECTIVE);
    slowing.wanted = objective && text_same_name(objective, "energy");
    slowing.sysfs = settings_get(settings, SETTING_SYSFS);
    return 0;
}

enum scheduler_policy scheduling_policy(void)
{
    return policy;
}

bool scheduling_learns(void)
{
    return learns;
}

struct scheduler *scheduling_lock(void)
{
    pthread_mutex_lock(&lock);
    return scheduler;
}

void scheduling_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

bool scheduling_begin_wait(double seconds)
{
    if (!slowing.wanted || seconds < SHORTEST_SLOW_WAIT ||
        pthread_mutex_trylock(&slowing.lock) != 0)
        return false;
    bool opened = slowing.hwctl || hwctl_open(slowing.sysfs, &slowing.hwctl) == 0;
    if (opened && hwctl_slow_down(slowing.hwctl) > HWCTL_PINNING_ONLY)
        return true;
    log_info("the clock stays as it is during waits: %s", hwctl_message(slowing.hwctl));
    hwctl_close(TAKE(slowing.hwctl));
    slowing.wanted = false;
    pthread_mutex_unlock(&slowing.lock);
    return false;
}

void scheduling_end_wait(void)
{
    hwctl_release(slowing.hwctl);
    pthread_mutex_unlock(&slowing.lock);
}

void scheduling_save(void)
{
    if (scheduling_lock())
        scheduler_save(scheduler);
    scheduling_unlock();
}

void scheduling_after_fork(void)
{
    slowing.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    hwctl_close(TAKE(slowing.hwctl));
    scheduling_unlock();
}

void scheduling_note_wait(uint64_t ns)
{
    history_spend(SPENT_IN_ALL, ns);
    scheduler_report_waiting(scheduling_lock(), clock_seconds(ns));
    scheduling_unlock();
}
