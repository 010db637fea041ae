#include "preload/opencl/state/history.h"

#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "common/clock.h"
#include "common/json.h"

/* The timeline has this many steps at most, which double in length as the run goes on. */
#define TIMELINE_STEPS 256
#define FIRST_STEP_NS (10 * NS_PER_MS)

struct step {
    uint64_t launches[SIDE_COUNT];
    double link_rate;
};

/* Timing a launch costs an event, so after a kernel's first ones only a sample is timed. A prime
 * keeps out of step with loops. */
#define ALWAYS_TIMED 256
#define TIMED_ONE_IN 17

static bool enabled;
static void (*announce_first)(void);
static _Atomic double link_rate;

static struct totals {
    pthread_mutex_t lock;
    void *tree;
    struct history *first;
    struct history *last;
    _Atomic uint64_t failovers;
    _Atomic uint64_t replayed;
    _Atomic uint64_t contradictions;
    _Atomic uint64_t spent_ns[SPENT_COUNT];
    double spared_seconds;
    bool has_counted;
    uint64_t started_ns;
    uint64_t step_ns;
    struct step timeline[TIMELINE_STEPS];
} totals = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void start_timeline(void)
{
    totals.started_ns = clock_now_ns();
    totals.step_ns = FIRST_STEP_NS;
}

void history_enable(void (*on_first)(void))
{
    enabled = true;
    announce_first = on_first;
    start_timeline();
}

bool history_is_enabled(void)
{
    return enabled;
}

static int compare_ids(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static struct history *add(uint64_t id, const char *name)
{
    size_t name_size = strlen(name) + 1;
    AUTO_FREE struct history *history = calloc(1, sizeof *history + name_size);
    if (!history)
        return NULL;
    history->id = id;
    memcpy(history->name, name, name_size);
    if (!tsearch(history, &totals.tree, compare_ids))
        return NULL;
    *(totals.last ? &totals.last->next : &totals.first) = history;
    totals.last = history;
    return TAKE(history);
}

struct history *history_find(uint64_t origin, const char *name)
{
    uint64_t id = XXH3_64bits_withSeed(name, strlen(name), origin);
    pthread_mutex_lock(&totals.lock);
    struct history **found = tfind(&id, &totals.tree, compare_ids);
    struct history *history = found ? *found : add(id, name);
    pthread_mutex_unlock(&totals.lock);
    return history;
}

static void halve_timeline(void)
{
    for (size_t i = 0; i < TIMELINE_STEPS; i++) {
        struct step step = totals.timeline[i], *merged = &totals.timeline[i / 2];
        totals.timeline[i] = (struct step){0};
        merged->launches[SIDE_LOCAL] += step.launches[SIDE_LOCAL];
        merged->launches[SIDE_REMOTE] += step.launches[SIDE_REMOTE];
        merged->link_rate = step.link_rate > 0 ? step.link_rate : merged->link_rate;
    }
    totals.step_ns *= 2;
}

void history_count(struct history *history, enum side side, enum reason reason,
                   double saved_seconds)
{
    if (!enabled)
        return;
    pthread_mutex_lock(&totals.lock);
    history->launches[side][reason]++;
    history->saved_seconds += saved_seconds;
    uint64_t elapsed_ns = clock_now_ns() - totals.started_ns;
    while (elapsed_ns / totals.step_ns >= TIMELINE_STEPS)
        halve_timeline();
    struct step *step = &totals.timeline[elapsed_ns / totals.step_ns];
    step->launches[side]++;
    step->link_rate = link_rate;
    bool is_first = !totals.has_counted;
    totals.has_counted = true;
    pthread_mutex_unlock(&totals.lock);
    if (is_first)
        announce_first();
}

unsigned history_sample(struct history *history, enum side side)
{
    if (!enabled)
        return 0;
    uint64_t number = history->offered[side]++;
    return number < ALWAYS_TIMED                                        ? 1
           : (number - ALWAYS_TIMED) % TIMED_ONE_IN == TIMED_ONE_IN / 2 ? TIMED_ONE_IN
                                                                        : 0;
}

void history_add_time(struct history *history, enum side side, unsigned weight, uint64_t ns)
{
    if (!weight)
        return;
    pthread_mutex_lock(&totals.lock);
    history->seconds[side] += weight * clock_seconds(ns);
    pthread_mutex_unlock(&totals.lock);
}

void history_spend(enum spent spent, uint64_t ns)
{
    totals.spent_ns[spent] += ns;
}

void history_spare(double seconds)
{
    if (!enabled)
        return;
    pthread_mutex_lock(&totals.lock);
    totals.spared_seconds += seconds;
    pthread_mutex_unlock(&totals.lock);
}

void history_add_difference(struct history *history, const struct difference *difference)
{
    pthread_mutex_lock(&totals.lock);
    difference_add(&history->difference, difference);
    pthread_mutex_unlock(&totals.lock);
}

void history_explain(struct history *history, enum reason reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&totals.lock);
    history->explained = reason;
    vsnprintf(history->cause, sizeof history->cause, format, arguments);
    pthread_mutex_unlock(&totals.lock);
    va_end(arguments);
}

void history_count_failover(void)
{
    totals.failovers++;
}

void history_count_replay(void)
{
    totals.replayed++;
}

uint64_t history_count_contradiction(void)
{
    return ++totals.contradictions;
}

void history_note_link(double bytes_per_second)
{
    link_rate = bytes_per_second;
}

static json_t *describe_difference(const struct difference *found)
{
    if (found->launches == 0)
        return NULL;
    return json_pack(
        "{sI sI sI sI sI sI sf sf}", "launches", (json_int_t)found->launches, "differing_launches",
        (json_int_t)found->differing_launches, "bytes", (json_int_t)found->bytes, "differing_bytes",
        (json_int_t)found->differing_bytes, "differing_floats", (json_int_t)found->differing_floats,
        "not_finite", (json_int_t)found->not_finite, "largest_difference", found->largest,
        "largest_relative_difference", found->largest_relative);
}

/* Returns NULL for a kernel that never ran. */
static json_t *describe_kernel(const struct history *history, uint64_t *all_launches)
{
    static const char *const sides[] = {"local", "remote"};
    uint64_t launches[SIDE_COUNT] = {0};
    json_t *reasons = json_array();
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
            uint64_t count = history->launches[side][reason];
            launches[side] += count;
            if (count == 0)
                continue;
            json_t *entry =
                json_pack("{ss ss ss sI}", "where", sides[side], "reason", reason_key(reason),
                          "why", reason_words(reason), "launches", (json_int_t)count);
            if (reason && reason == history->explained)
                json_object_set_new(entry, "cause", json_text(history->cause));
            json_array_append_new(reasons, entry);
        }
        all_launches[side] += launches[side];
    }
    if (launches[SIDE_LOCAL] + launches[SIDE_REMOTE] == 0) {
        json_decref(reasons);
        return NULL;
    }
    return json_pack("{so sI sI sf sf sf so so*}", "name", json_text(history->name), "local",
                     (json_int_t)launches[SIDE_LOCAL], "remote", (json_int_t)launches[SIDE_REMOTE],
                     "predicted_seconds_saved", history->saved_seconds, "seconds_local",
                     history->seconds[SIDE_LOCAL], "seconds_remote", history->seconds[SIDE_REMOTE],
                     "reasons", reasons, "verified", describe_difference(&history->difference));
}

static json_t *describe_timeline(void)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < TIMELINE_STEPS; i++) {
        const struct step *step = &totals.timeline[i];
        if (step->launches[SIDE_LOCAL] || step->launches[SIDE_REMOTE])
            json_array_append_new(steps, json_pack("{sf sI sI sf}", "at_s",
                                                   clock_seconds(i * totals.step_ns), "local",
                                                   (json_int_t)step->launches[SIDE_LOCAL], "remote",
                                                   (json_int_t)step->launches[SIDE_REMOTE],
                                                   "link_bytes_per_s", step->link_rate));
    }
    return steps;
}

/* What is neither a kernel nor a build was spent on moving data, and on round trips. */
static json_t *describe_times(bool is_gain_known)
{
    double kernels[SIDE_COUNT] = {0};
    for (const struct history *history = totals.first; history; history = history->next) {
        kernels[SIDE_LOCAL] += history->seconds[SIDE_LOCAL];
        kernels[SIDE_REMOTE] += history->seconds[SIDE_REMOTE];
    }
    double all = clock_seconds(totals.spent_ns[SPENT_IN_ALL]),
           builds = clock_seconds(totals.spent_ns[SPENT_ON_BUILDS]);
    double transfers = fmax(all - builds - kernels[SIDE_REMOTE], 0);
    return json_pack(
        "{sf sf sf sf so*}", "seconds_local", kernels[SIDE_LOCAL], "seconds_remote",
        kernels[SIDE_REMOTE], "seconds_transfers", transfers, "seconds_builds", builds,
        "net_seconds_saved",
        is_gain_known ? json_real(totals.spared_seconds - kernels[SIDE_REMOTE] - transfers - builds)
                      : NULL);
}

void history_describe(json_t *report)
{
    uint64_t launches[SIDE_COUNT] = {0};
    json_t *kernels = json_array();
    pthread_mutex_lock(&totals.lock);
    for (const struct history *history = totals.first; history; history = history->next)
        json_array_append_new(kernels, describe_kernel(history, launches));
    json_object_update_new(
        report,
        json_pack("{sI sI sI sI sI sf so sf so}", "kernels_local", (json_int_t)launches[SIDE_LOCAL],
                  "kernels_remote", (json_int_t)launches[SIDE_REMOTE], "failovers",
                  (json_int_t)totals.failovers, "kernels_replayed", (json_int_t)totals.replayed,
                  "replay_contradictions", (json_int_t)totals.contradictions, "seconds",
                  clock_seconds(clock_now_ns() - totals.started_ns), "kernels", kernels,
                  "timeline_step_s", clock_seconds(totals.step_ns), "timeline",
                  describe_timeline()));
    json_object_update_new(report,
                           describe_times(totals.spared_seconds > 0 || launches[SIDE_REMOTE] == 0));
    pthread_mutex_unlock(&totals.lock);
}

void history_after_fork(void)
{
    totals = (struct totals){.lock = PTHREAD_MUTEX_INITIALIZER};
    start_timeline();
}
