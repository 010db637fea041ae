/* How far a browser came, so that `eoffload browse` can say why it has no report. */
#ifndef PRELOAD_BROWSER_MILESTONES_H
#define PRELOAD_BROWSER_MILESTONES_H

#include "common/file.h"

#include <stdlib.h>

/* Names a file that gets one of the letters below as each is reached. */
#define MILESTONES_VARIABLE "EOFFLOAD_BROWSER_MILESTONES"

enum milestone {
    MILESTONE_KNOWN = 'k',    /* the library is in a browser that it knows */
    MILESTONE_FOLLOWED = 'f', /* which was asked for a window */
    MILESTONE_SHOWN = 's'     /* and had drawn one by the time that it ended */
};

static inline void milestone_reach(enum milestone milestone)
{
    const char *path = secure_getenv(MILESTONES_VARIABLE);
    if (path)
        file_append(path, &(char){(char)milestone}, 1);
}

#endif
