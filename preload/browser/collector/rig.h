/*
 * Measures one gesture at one setting: a browser that the library only observes, a touch screen and
 * a lease. Functions that can fail return 0 or a negative errno.
 */
#ifndef PRELOAD_BROWSER_COLLECTOR_RIG_H
#define PRELOAD_BROWSER_COLLECTOR_RIG_H

#include "predictor/fps/samples.h"
#include "preload/browser/collector/launch.h"
#include "preload/browser/collector/replay.h"
#include "preload/browser/placement.h"

struct rig {
    struct placement *placement;
    struct touch_screen screen;
    struct browser browser;
    struct replay_area area;
    FILE *gesture_log;
};

/* The library must be in LD_PRELOAD. It is to be closed after a failure too. */
int rig_open(struct rig *rig, struct placement *placement, const char *touch_path,
             const char *program, char *const *flags, struct error *error);
void rig_close(struct rig *rig);

/* Plays the sample's gesture on the page that the browser shows, and fills in its `fps`. */
int rig_measure(struct rig *rig, struct fps_sample *sample, double seconds, struct error *error);

#endif
