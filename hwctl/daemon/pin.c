#include "hwctl/daemon/pin.h"

#include "common/array.h"
#include "hwctl/cpus.h"
#include "hwctl/daemon/clamp.h"
#include "hwctl/daemon/process.h"
#include "hwctl/daemon/records.h"

#include <errno.h>
#include <string.h>

#define RECORD_FORMAT "{s:i, s:i, s:b, s:I, s:I, s:I, s:b, s:o, s:o}"
#define PLACEMENT_FORMAT "{s:i, s:s, s:i, s:i}"

struct clamping {
    const struct pin *pin;
    const struct clamp *clamp; /* NULL for each thread's original */
};

void pin_free(struct pin *pin)
{
    if (pin)
        free(pin->originals);
    free(pin);
}

bool pin_is_alive(const struct pin *pin)
{
    struct process_birth birth;
    return process_read_birth(pin->threads.id, &birth) == 0 && birth.ticks == pin->birth_ticks;
}

static int add_original(struct pin *pin, const struct placement *placement)
{
    if (ARRAY_RESERVE(pin->originals, pin->original_capacity, pin->original_count + 1) < 0)
        return -ENOMEM;
    pin->originals[pin->original_count++] = *placement;
    return 0;
}

static const struct placement *original_of(const struct pin *pin, pid_t thread)
{
    for (size_t i = 1; i < pin->original_count; i++) {
        if (pin->originals[i].thread == thread)
            return &pin->originals[i];
    }
    return &pin->originals[0];
}

static int survey_thread(pid_t thread, void *context)
{
    struct pin *pin = context;
    struct placement found = {.thread = thread};
    if (sched_getaffinity(thread, sizeof found.cpus, &found.cpus) < 0)
        return -errno;
    int result = clamp_get(thread, &found.clamp);
    if (result < 0)
        return result;
    bool like_the_first = pin->original_count > 0 &&
                          CPU_EQUAL(&found.cpus, &pin->originals[0].cpus) &&
                          clamp_equal(found.clamp, pin->originals[0].clamp);
    return like_the_first ? 0 : add_original(pin, &found);
}

int pin_survey(struct pin *pin)
{
    int result = threads_visit(pin->threads, survey_thread, pin);
    /* The kernel reports only online CPUs. A thread that had them all is to get the others too. */
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    for (size_t i = 0; i < pin->original_count; i++) {
        if (CPU_COUNT(&pin->originals[i].cpus) == online)
            memset(&pin->originals[i].cpus, 0xff, sizeof(cpu_set_t));
    }
    return result;
}

static json_t *pin_to_record(const struct pin *pin)
{
    struct cpus_text cpus;
    json_t *originals = json_array(), *sets = json_array();
    int failed = 0;
    for (size_t i = 0; i < pin->original_count; i++) {
        const struct placement *original = &pin->originals[i];
        failed |= json_array_append_new(
            originals, json_pack(PLACEMENT_FORMAT, "thread", original->thread, "cpus",
                                 cpus_format(&original->cpus, &cpus), "clamp_min",
                                 (int)original->clamp.min, "clamp_max", (int)original->clamp.max));
    }
    for (size_t i = 0; i < pin->set_count; i++)
        failed |= json_array_append_new(sets, json_string(cpus_format(&pin->sets[i], &cpus)));
    json_t *record =
        json_pack(RECORD_FORMAT, "number", (int)pin->number, "id", pin->threads.id, "whole_process",
                  pin->threads.whole_process, "user", (json_int_t)pin->user, "birth_ticks",
                  (json_int_t)pin->birth_ticks, "pinned_ticks", (json_int_t)pin->pinned_ticks,
                  "clamped", pin->clamped, "originals", originals, "sets", sets);
    if (failed)
        json_decref(TAKE(record));
    return record;
}

static int read_lists(struct pin *pin, json_t *originals, json_t *sets)
{
    size_t i;
    json_t *item;
    json_array_foreach (originals, i, item) {
        struct placement original;
        const char *cpus;
        int least, most;
        if (json_unpack(item, PLACEMENT_FORMAT, "thread", &original.thread, "cpus", &cpus,
                        "clamp_min", &least, "clamp_max", &most) < 0 ||
            cpus_parse(cpus, &original.cpus) < 0)
            return -EINVAL;
        original.clamp = (struct clamp){(uint32_t)least, (uint32_t)most};
        if (add_original(pin, &original) < 0)
            return -ENOMEM;
    }
    json_array_foreach (sets, i, item) {
        if (i == PIN_MOST_SETS || !json_is_string(item) ||
            cpus_parse(json_string_value(item), &pin->sets[pin->set_count++]) < 0)
            return -EINVAL;
    }
    return pin->original_count > 0 ? 0 : -EINVAL;
}

struct pin *pin_from_record(json_t *record)
{
    int number, id, whole_process, clamped;
    json_int_t user, birth_ticks, pinned_ticks;
    json_t *originals, *sets;
    if (json_unpack(record, RECORD_FORMAT, "number", &number, "id", &id, "whole_process",
                    &whole_process, "user", &user, "birth_ticks", &birth_ticks, "pinned_ticks",
                    &pinned_ticks, "clamped", &clamped, "originals", &originals, "sets", &sets) < 0)
        return NULL;
    struct pin *pin = malloc(sizeof *pin);
    if (!pin)
        return NULL;
    *pin = (struct pin){.number = (unsigned)number,
                        .threads = {id, whole_process},
                        .user = (uid_t)user,
                        .birth_ticks = (uint64_t)birth_ticks,
                        .pinned_ticks = (uint64_t)pinned_ticks,
                        .clamped = clamped};
    if (read_lists(pin, originals, sets) < 0)
        pin_free(TAKE(pin));
    return pin;
}

static int clamp_thread(pid_t thread, void *context)
{
    const struct clamping *clamping = context;
    struct clamp wanted =
        clamping->clamp ? *clamping->clamp : original_of(clamping->pin, thread)->clamp;
    struct clamp found;
    int result = clamp_get(thread, &found);
    if (result < 0 || clamp_equal(found, wanted))
        return result;
    result = clamp_set(thread, wanted);
    return result < 0 ? result : 1;
}

static int record_intent(struct pin *pin, const cpu_set_t *cpus, bool clamps, struct error *error)
{
    size_t set = 0, sets_before = pin->set_count;
    while (set < pin->set_count && !CPU_EQUAL(&pin->sets[set], cpus))
        set++;
    bool clamped_before = pin->clamped;
    if (set < pin->set_count && (clamped_before || !clamps))
        return 0;
    if (set == PIN_MOST_SETS)
        return error_set(error, -ENOSPC,
                         "process %d has been given %d different sets of CPUs; release it first",
                         pin->threads.id, PIN_MOST_SETS);
    pin->sets[set] = *cpus;
    pin->set_count = MAX(pin->set_count, set + 1);
    pin->clamped |= clamps;
    int result = records_put(PIN_RECORD, pin->number, pin_to_record(pin), error);
    if (result < 0) {
        pin->set_count = sets_before;
        pin->clamped = clamped_before;
    }
    return result;
}

int pin_apply(struct pin *pin, const cpu_set_t *cpus, const struct clamp *clamp,
              struct error *error)
{
    int result = record_intent(pin, cpus, clamp != NULL, error);
    if (result < 0)
        return result;
    result = process_act_as(pin->user);
    if (result == 0)
        result = threads_move(pin->threads, cpus);
    if (result == 0 && pin->clamped)
        result = threads_visit(pin->threads, clamp_thread, &(struct clamping){pin, clamp});
    process_act_as_self();
    if (result < 0)
        return threads_explain(result, pin->threads.id, cpus, error);
    pin->current = *cpus;
    pin->clamp = clamp ? *clamp : CLAMP_NONE;
    pin->has_clamp = clamp != NULL;
    return 0;
}

bool pin_may_explain(const struct pin *pin, const cpu_set_t *cpus)
{
    for (size_t i = 0; i < pin->set_count; i++) {
        if (cpus_within(cpus, &pin->sets[i]))
            return true;
    }
    return false;
}

/* A cpuset or an offline CPU leaves a thread only part of its set. Whether that is why it has
 * these CPUs shows by giving it the set again. */
static bool has_our_set(const struct pin *pin, pid_t thread, const cpu_set_t *found)
{
    for (size_t i = 0; i < pin->set_count; i++) {
        if (CPU_EQUAL(found, &pin->sets[i]))
            return true;
    }
    for (size_t i = 0; i < pin->set_count; i++) {
        cpu_set_t outcome;
        if (!cpus_within(found, &pin->sets[i]) ||
            sched_setaffinity(thread, sizeof outcome, &pin->sets[i]) < 0)
            continue;
        if (sched_getaffinity(thread, sizeof outcome, &outcome) == 0 && CPU_EQUAL(&outcome, found))
            return true;
        sched_setaffinity(thread, sizeof *found, found);
    }
    return false;
}

/* A thread that cannot be put back must not keep the others from it, so nothing is a failure. */
static int undo_thread(pid_t thread, void *context)
{
    const struct clamping *undoing = context;
    const struct pin *pin = undoing->pin;
    bool changed = pin->clamped && clamp_thread(thread, context) > 0;
    cpu_set_t before, after;
    if (sched_getaffinity(thread, sizeof before, &before) == 0 &&
        has_our_set(pin, thread, &before) &&
        sched_setaffinity(thread, sizeof after, &original_of(pin, thread)->cpus) == 0 &&
        sched_getaffinity(thread, sizeof after, &after) == 0)
        changed |= !CPU_EQUAL(&before, &after);
    return changed;
}

void pin_undo(const struct pin *pin, struct threads threads)
{
    if (process_act_as(pin->user) == 0)
        threads_visit(threads, undo_thread, &(struct clamping){pin, NULL});
    process_act_as_self();
}
