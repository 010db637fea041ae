/* The processes and threads of a running browser, and which of them are at work. */
#ifndef PRELOAD_BROWSER_CREW_H
#define PRELOAD_BROWSER_CREW_H

#include "preload/browser/family.h"

#include <stdint.h>
#include <sys/types.h>

#define CREW_MOST 512

/* With `family` and `browser` set and the rest zeroed, it is ready for a survey. */
struct crew {
    enum family family;
    pid_t browser;
    long newest_pid; /* on the machine, at the last survey */
    struct member {
        pid_t id;
        bool is_thread; /* of the browser's own process, which is the first member */
        bool draws;
        bool works;  /* in this gesture or the last; hidden tabs and idle helpers do not */
        int cluster; /* for whoever pins it; -1 at first */
        uint64_t cpu_ns;
        uint64_t cpu_at_start_ns; /* of the gesture */
        uint64_t cpu_at_mark_ns;
        uint64_t awake_since_ns; /* since when its main thread was never seen asleep, or 0 */
        uint64_t sleeps;         /* how often that had slept by then */
    } members[CREW_MOST];
    size_t count;
    uint64_t start_ns, watched_ns; /* of the gesture, and its latest crew_watch */
    uint64_t busy_ns;              /* the longest that a renderer has now been without rest */
};

/* Finds the members, and returns whether a renderer is among the new ones. */
bool crew_survey(struct crew *crew);

/* Starts a gesture. */
void crew_begin(struct crew *crew, uint64_t now_ns);

/* Sees who works and who is busy. Call it every few tens of milliseconds. */
void crew_watch(struct crew *crew, uint64_t now_ns);

/* CPU time since the last call, as far as crew_watch has seen. */
struct crew_usage {
    uint64_t all_ns;
    uint64_t helpers_ns;
    uint64_t page_ns; /* the threads that draw, and the busiest renderer */
};

struct crew_usage crew_take_usage(struct crew *crew);

#endif
