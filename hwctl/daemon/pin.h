/* One pinned process or thread: how it was found, and putting it back. */
#ifndef HWCTL_DAEMON_PIN_H
#define HWCTL_DAEMON_PIN_H

#include "common/list.h"
#include "hwctl/protocol.h"
#include "hwctl/threads.h"

#include <jansson.h>

#define PIN_RECORD "pin"
#define PIN_MOST_SETS 16

struct placement {
    pid_t thread;
    cpu_set_t cpus;
    struct clamp clamp;
};

struct pin {
    struct list link;
    const void *lease;
    unsigned number; /* in order of creation */
    struct threads threads;
    pid_t process;
    uid_t user;
    uint64_t birth_ticks;
    uint64_t pinned_ticks;
    /* The first also stands for every thread that is not listed, such as one started later. */
    struct placement *originals;
    size_t original_count;
    size_t original_capacity;
    /* Each set that it has been given. A thread that has another has chosen that itself. */
    cpu_set_t sets[PIN_MOST_SETS];
    size_t set_count;
    bool clamped; /* now or earlier */
    /* What it has now. */
    cpu_set_t current;
    struct clamp clamp;
    bool has_clamp;
};

/* Accepts NULL. */
void pin_free(struct pin *pin);

/* Whether its id still names the same process or thread. */
bool pin_is_alive(const struct pin *pin);

/* Notes how the threads are placed now. Returns 0 or a negative errno. */
int pin_survey(struct pin *pin);

/* Gives the threads these CPUs, and the clamp, or their own if that is NULL. Puts on record first
 * what is needed to undo it. Returns 0 or a negative errno. */
int pin_apply(struct pin *pin, const cpu_set_t *cpus, const struct clamp *clamp,
              struct error *error);

/* Whether a thread on `cpus` may have them from this pin. */
bool pin_may_explain(const struct pin *pin, const cpu_set_t *cpus);

/* Puts back `threads`: the pin's own, or those of a process that has inherited from it. */
void pin_undo(const struct pin *pin, struct threads threads);

/* Returns NULL if the record makes no sense. */
struct pin *pin_from_record(json_t *record);

#endif
