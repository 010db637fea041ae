/* Keeps a browser's experience across restarts, in a file of the user's state folder. */
#ifndef PRELOAD_BROWSER_NOTEBOOK_H
#define PRELOAD_BROWSER_NOTEBOOK_H

#include "predictor/fps/experience.h"
#include "preload/browser/config.h"

/* Zeroed, it keeps nothing. */
struct notebook {
    const struct fps_experience *experience;
    const struct fps_machine *machine;
    char *path;
    uint64_t saved_ns;
    uint64_t due_ns; /* when to save; 0 if there is nothing new */
};

/* Reads the experience, which must last, or says why not and leaves it empty. */
void notebook_open(struct notebook *notebook, const struct browser_config *config,
                   struct fps_experience *experience);

/* The experience has grown. */
void notebook_touch(struct notebook *notebook, uint64_t now_ns);

/* Saves what is new. This waits for the disk, so not during a gesture. */
void notebook_save(struct notebook *notebook);

#endif
