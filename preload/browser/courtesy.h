/* When the machine is left to its governor, although a gesture is under way. */
#ifndef PRELOAD_BROWSER_COURTESY_H
#define PRELOAD_BROWSER_COURTESY_H

#include "preload/browser/gesture.h"
#include "preload/browser/neighbours.h"

enum yield {
    YIELD_NONE,
    YIELD_UNSURE,  /* it is too early to say whether the page moves */
    YIELD_STILL,   /* it does not, or an animation hides that */
    YIELD_LOAD,    /* a page is loading */
    YIELD_BUSY,    /* a renderer has more to do than to draw */
    YIELD_OTHERS,  /* other programs need the cluster */
    YIELD_NO_GAIN, /* a faster setting brought no more frames */
    YIELD_REFUSED, /* by hwctl, or the lease has ended */
    YIELD_COUNT
};

/* For reports; NULL for the first two. */
extern const char *const yield_names[YIELD_COUNT];

/* Zeroed, it is ready. */
struct courtesy {
    uint64_t loading_until_ns;
    uint64_t busy_until_ns;
    bool is_series; /* of long tasks */
    struct neighbours neighbours;
};

void courtesy_note_navigation(struct courtesy *courtesy, uint64_t time_ns);

/* Why the cluster should not be held now, if there is a reason. */
enum yield courtesy_check(struct courtesy *courtesy, const struct gesture_tracker *tracker,
                          const struct crew *crew, size_t cluster, uint64_t now_ns);

#endif
