/* Tells a device that is stuck from the clients that give up on it. Starts out zeroed. */
#ifndef RPCD_LISTENER_ABANDONMENT_H
#define RPCD_LISTENER_ABANDONMENT_H

#include <stdbool.h>
#include <stdint.h>

#define ABANDONMENTS_WHEN_STUCK 3

/* A load balancer sends a sick server no launch that could clear it, so the verdict lapses. The
 * next client to give up renews it. */
#define ABANDONMENT_LAPSES_MS 60000

struct abandonment {
    uint64_t in_a_row; /* with no finished launch between them */
    uint64_t latest_ms;
};

static inline bool abandonment_shows_stuck(struct abandonment seen, uint64_t now_ms)
{
    return seen.in_a_row >= ABANDONMENTS_WHEN_STUCK &&
           now_ms - seen.latest_ms < ABANDONMENT_LAPSES_MS;
}

#endif
