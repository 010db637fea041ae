/*
 * A Chromium of our own, with an empty profile and no network, driven through DevTools. Functions
 * that can fail return 0 or a negative errno.
 */
#ifndef PRELOAD_BROWSER_COLLECTOR_LAUNCH_H
#define PRELOAD_BROWSER_COLLECTOR_LAUNCH_H

#include "common/error.h"
#include "preload/browser/chromium/page.h"

#include <stdbool.h>
#include <sys/types.h>

#define DEFAULT_BROWSER "chromium"

/* Zeroed, it is not running. */
struct browser {
    char *folder; /* temporary: the profile, and whatever else the caller puts there */
    pid_t pid;
    struct page page;
};

/* Makes the folder. From now on SIGINT and SIGTERM only make browser_interrupted() true, so that
 * the caller can clean up. */
int browser_prepare(struct browser *browser, struct error *error);
bool browser_interrupted(void);

/* `flags` ends with NULL. */
int browser_launch(struct browser *browser, const char *program, char *const *flags,
                   struct error *error);

/* Shows a file, and waits until it has loaded. -EPIPE if the browser has ended. */
int browser_load(struct browser *browser, const char *path, struct error *error);

/* The same, and then gives the page's features. */
int browser_examine(struct browser *browser, const char *path, json_t **features,
                    struct error *error);

/* Ends the browser and removes the folder. */
void browser_close(struct browser *browser);

#endif
