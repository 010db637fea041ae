#include "hwctl/daemon/pinning.h"

#include "common/text.h"
#include "hwctl/daemon/pin.h"
#include "hwctl/daemon/process.h"
#include "hwctl/daemon/records.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

#define MOST_PINS_A_LEASE 1024
#define MOST_GENERATIONS 64

/* Newest first, which is the order to undo them in: a later pin's original may be an earlier's. */
static struct list pins = LIST_INITIALIZER(pins);
static unsigned pins_made;

static void insert(struct pin *pin)
{
    struct list *place = pins.next;
    while (place != &pins && CONTAINER_OF(place, struct pin, link)->number > pin->number)
        place = place->next;
    list_append(place, &pin->link);
}

static void discard(struct pin *pin)
{
    records_drop(PIN_RECORD, pin->number);
    list_remove(&pin->link);
    pin_free(pin);
}

static int recover_pin(json_t *record)
{
    struct pin *pin = pin_from_record(record);
    if (!pin)
        return -EINVAL;
    struct process_owner owner = {0};
    process_read_owner(pin->threads.id, &owner);
    pin->process = owner.process;
    insert(pin);
    return 0;
}

int pinning_recover(void)
{
    records_recover(PIN_RECORD, recover_pin);
    return pinning_release(NULL);
}

/* Sets `*own` to the lease's pin of these threads, if it has one. */
static int find_pin(const void *lease, struct threads threads, pid_t process, struct pin **own,
                    struct error *error)
{
    list_for_each (struct pin, pin, &pins, link) {
        bool overlaps =
            pin->process == process &&
            (pin->threads.id == threads.id || pin->threads.whole_process || threads.whole_process);
        if (!overlaps)
            continue;
        if (!pin_is_alive(pin))
            discard(pin);
        else if (pin->lease != lease)
            return error_set(error, -EBUSY, "another lease has pinned process %d", process);
        else if (pin->threads.id == threads.id &&
                 pin->threads.whole_process == threads.whole_process)
            *own = pin;
    }
    return 0;
}

size_t pinning_count(const void *lease)
{
    size_t count = 0;
    list_for_each (struct pin, pin, &pins, link)
        count += pin->lease == lease;
    return count;
}

static void discard_dead(const void *lease)
{
    list_for_each (struct pin, pin, &pins, link) {
        if (pin->lease == lease && !pin_is_alive(pin))
            discard(pin);
    }
}

/* Completes and takes over a pin of which only the threads and their holder are known. */
static int add_pin(struct pin *pin, const cpu_set_t *cpus, const struct clamp *clamp,
                   struct error *error)
{
    struct process_birth birth = {0};
    int result = process_read_birth(pin->threads.id, &birth);
    pin->number = ++pins_made;
    pin->birth_ticks = birth.ticks;
    pin->pinned_ticks = process_ticks_now();
    insert(pin);
    if (result == 0)
        result = birth.ended ? -ESRCH : pin_survey(pin);
    if (result < 0)
        threads_explain(result, pin->threads.id, cpus, error);
    else if ((result = pin_apply(pin, cpus, clamp, error)) < 0)
        pin_undo(pin, pin->threads);
    if (result < 0)
        discard(pin);
    return result;
}

static int move_pin(struct pin *pin, const cpu_set_t *cpus, const struct clamp *clamp,
                    struct error *error)
{
    int result = pin_apply(pin, cpus, clamp, error);
    if (result < 0)
        pin_apply(pin, &pin->current, pin->has_clamp ? &pin->clamp : NULL, NULL);
    return result;
}

int pinning_pin(const void *lease, uid_t user, struct threads threads, const cpu_set_t *cpus,
                const struct clamp *clamp, struct error *error)
{
    struct process_owner owner;
    int result = threads.id > 0 ? process_read_owner(threads.id, &owner) : -ESRCH;
    if (result < 0)
        return threads_explain(result, threads.id, cpus, error);
    if (!process_belongs_to(&owner, user))
        return error_set(error, -EPERM, "process %d belongs to another user", threads.id);
    if (threads.whole_process)
        threads.id = owner.process;

    struct pin *pin = NULL;
    if ((result = find_pin(lease, threads, owner.process, &pin, error)) < 0)
        return result;
    if (pin)
        return move_pin(pin, cpus, clamp, error);
    if (pinning_count(lease) >= MOST_PINS_A_LEASE)
        discard_dead(lease);
    if (pinning_count(lease) >= MOST_PINS_A_LEASE)
        return error_set(error, -ENOSPC, "a lease can hold at most %d pins", MOST_PINS_A_LEASE);
    if (!(pin = malloc(sizeof *pin)))
        return error_set(error, -ENOMEM, "hwctld is out of memory");
    *pin = (struct pin){.lease = lease, .threads = threads, .process = owner.process, .user = user};
    return add_pin(pin, cpus, clamp, error);
}

int pinning_clamp(const void *lease, const cpu_set_t *cpus, const struct clamp *clamp,
                  struct error *error)
{
    discard_dead(lease);
    list_for_each (struct pin, pin, &pins, link) {
        if (pin->lease != lease || !CPU_EQUAL(&pin->current, cpus))
            continue;
        int result = move_pin(pin, cpus, clamp, error);
        if (result < 0 && result != -ESRCH)
            return result;
    }
    return 0;
}

static bool may_have_inherited(const void *lease, pid_t process)
{
    cpu_set_t cpus;
    if (sched_getaffinity(process, sizeof cpus, &cpus) < 0)
        return false;
    bool may_have = false;
    list_for_each (struct pin, pin, &pins, link) {
        if (pin->lease != lease && pin->process == process)
            return false;
        may_have |= pin->lease == lease && pin_may_explain(pin, &cpus);
    }
    return may_have;
}

/* Walks up from a process, through all that were born since the lease's first pin. */
static void undo_inherited(const void *lease, pid_t process, uint64_t first_ticks)
{
    struct process_birth birth;
    struct process_owner owner;
    pid_t ancestor = process;
    for (int i = 0; i < MOST_GENERATIONS; i++, ancestor = birth.parent) {
        if (process_read_birth(ancestor, &birth) < 0 || birth.ticks < first_ticks)
            return;
        list_for_each (struct pin, pin, &pins, link) {
            if (pin->lease == lease && pin->process == birth.parent &&
                birth.ticks >= pin->pinned_ticks && process_read_owner(process, &owner) == 0 &&
                process_belongs_to(&owner, pin->user))
                pin_undo(pin, (struct threads){process, true});
        }
    }
}

/* A thread that a pinned thread has started. */
static int undo_offspring(pid_t thread, void *context)
{
    const struct pin *pin = context;
    cpu_set_t cpus;
    struct process_birth birth;
    if (sched_getaffinity(thread, sizeof cpus, &cpus) < 0 || !pin_may_explain(pin, &cpus))
        return 0;
    list_for_each (struct pin, other, &pins, link) {
        if (other->threads.id == thread)
            return 0;
    }
    if (process_read_birth(thread, &birth) == 0 && birth.ticks >= pin->pinned_ticks)
        pin_undo(pin, (struct threads){thread, false});
    return 0;
}

/* Several threads with one set of CPUs need only one search. */
static bool has_older_twin(const struct pin *pin)
{
    list_for_each (struct pin, other, &pins, link) {
        if (other->lease == pin->lease && other->process == pin->process &&
            other->number < pin->number && !other->threads.whole_process &&
            other->set_count == pin->set_count &&
            memcmp(other->sets, pin->sets, pin->set_count * sizeof *pin->sets) == 0)
            return true;
    }
    return false;
}

static void undo_descendants(const void *lease, uint64_t first_ticks)
{
    DIR *folder = opendir("/proc");
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        uint64_t process;
        if (text_parse_unsigned(entry->d_name, &process) == 0 &&
            may_have_inherited(lease, (pid_t)process))
            undo_inherited(lease, (pid_t)process, first_ticks);
    }
    closedir(folder);
}

int pinning_release(const void *lease)
{
    discard_dead(lease);
    int count = 0;
    uint64_t first_ticks = UINT64_MAX;
    list_for_each (struct pin, pin, &pins, link) {
        if (pin->lease != lease)
            continue;
        pin_undo(pin, pin->threads);
        count++;
        first_ticks = pin->pinned_ticks;
        if (!pin->threads.whole_process && !has_older_twin(pin))
            threads_visit((struct threads){pin->process, true}, undo_offspring, pin);
    }
    if (first_ticks != UINT64_MAX)
        undo_descendants(lease, first_ticks);
    list_for_each (struct pin, pin, &pins, link) {
        if (pin->lease == lease)
            discard(pin);
    }
    return count;
}
