/* Holds a browser at a setting through hwctl. Functions that can fail return a negative errno. */
#ifndef PRELOAD_BROWSER_PLACEMENT_H
#define PRELOAD_BROWSER_PLACEMENT_H

#include "common/settings.h"
#include "hwctl/hwctl.h"
#include "predictor/fps/machine.h"
#include "preload/browser/crew.h"

struct placement {
    struct fps_machine machine;
    struct hwctl *hwctl;
    char *stat_path;                /* /proc/stat, or the one beside another sysfs root */
    const struct fps_setting *held; /* one of the machine's, or NULL */
};

/* Describes the machine, and changes nothing. It is to be closed after a failure too. */
int placement_open(struct placement *placement, const struct settings *settings,
                   struct error *error);

void placement_close(struct placement *placement);

/* Whether this user can set every cluster's frequency. */
int placement_check(struct placement *placement, struct error *error);

/* Allows only the settings within the limits in force. Nothing may be held. */
void placement_read_limits(struct placement *placement);

/* Puts those of the crew that draw on the setting's cluster, and the others that work on another,
 * whose frequency stays the governor's. Only what differs is changed; returns 1 if anything did, or
 * 0. After a failure nothing is held. */
int placement_hold(struct placement *placement, struct crew *crew,
                   const struct fps_setting *setting, struct error *error);

void placement_release(struct placement *placement);

#endif
