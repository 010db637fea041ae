/* A virtual touch screen, whose events take the same way into the browser as a finger's. */
#ifndef PRELOAD_BROWSER_COLLECTOR_TOUCH_H
#define PRELOAD_BROWSER_COLLECTOR_TOUCH_H

#include "common/error.h"

#include <stdbool.h>

#define TOUCH_FINGERS 2

/* From 0 to 1 across the screen. */
struct touch_point {
    double x, y;
};

struct touch_screen {
    int fd;
    bool is_xorg;
    size_t fingers_down;
};

/* `path` is /dev/uinput, or the socket of a touch device of Xorg's inputtest driver. Returns 0 or a
 * negative errno; the screen is to be closed either way. */
int touch_open(struct touch_screen *screen, const char *path, struct error *error);
void touch_close(struct touch_screen *screen);

/* Puts `count` fingers at the points, and lifts any others. Returns 0 or a negative errno. */
int touch_set(struct touch_screen *screen, const struct touch_point *points, size_t count);

#endif
