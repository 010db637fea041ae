/* Whether other programs need a cluster, so that holding it low would starve them. */
#ifndef PRELOAD_BROWSER_NEIGHBOURS_H
#define PRELOAD_BROWSER_NEIGHBOURS_H

#include "preload/browser/placement.h"

/* Zeroed, nobody does. */
struct neighbours {
    uint64_t looked_ns;
    uint64_t busy_ticks[FPS_MOST_CLUSTERS];
    uint64_t needed_until_ns[FPS_MOST_CLUSTERS];
};

/* Call it as a gesture starts and while it lasts. It looks five times a second. */
void neighbours_watch(struct neighbours *neighbours, const struct placement *placement,
                      struct crew *crew, uint64_t now_ns);

bool neighbours_need(const struct neighbours *neighbours, size_t cluster, uint64_t now_ns);

#endif
