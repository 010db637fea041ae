/* Gestures as JSON: a line in the gesture log as each ends, and all in the report at the exit. */
#ifndef PRELOAD_BROWSER_REPORT_H
#define PRELOAD_BROWSER_REPORT_H

#include "preload/browser/steering.h"

/* With `settings` set and the rest zeroed, it is empty. */
struct report {
    const struct settings *settings;
    json_t *gestures;
    size_t omitted;
    bool warned;
};

/* `setting` may be NULL. */
void report_gesture(struct report *report, const struct gesture_tracker *tracker,
                    const struct steering *steering, const struct fps_setting *setting,
                    uint64_t end_ns);

void report_write(struct report *report);

#endif
