/* Keeps the features of the page in front up to date, on a thread of its own. */
#ifndef PRELOAD_BROWSER_CHROMIUM_WATCHER_H
#define PRELOAD_BROWSER_CHROMIUM_WATCHER_H

#include "predictor/fps/model.h"
#include "preload/browser/chromium/devtools.h"

/* Both arguments must last as long as the process. Returns 0 or a negative errno. */
int watcher_start(struct devtools *devtools, const struct fps_model *model);

/* While a gesture lasts, the page is left alone. */
void watcher_pause(bool paused);

/* The latest page, or the average one. */
struct fps_page_vector watcher_page(void);

#endif
