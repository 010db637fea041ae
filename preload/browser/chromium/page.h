/* One tab's page, seen through DevTools. Failures are explained by devtools_message(). */
#ifndef PRELOAD_BROWSER_CHROMIUM_PAGE_H
#define PRELOAD_BROWSER_CHROMIUM_PAGE_H

#include "preload/browser/chromium/devtools.h"

/* With `devtools` set and the rest zeroed, it is attached to nothing. */
struct page {
    struct devtools *devtools;
    char target[64];
    char session[64];
};

/* Attaches to a page in the front tab of a window, keeping the present one if it is such.
 * Returns 0, -ENOENT if there is none, or -EIO. */
int page_attach_to_front(struct page *page);

void page_detach(struct page *page);

/* Calls the JavaScript `function`, out of sight of the page's own scripts, and awaits its result.
 * Takes `argument`, which may be NULL. Returns NULL on failure. */
json_t *page_call(struct page *page, const char *function, json_t *argument);

/* Returns the page's features as counts by name, or NULL. Names never come from the page's text. */
json_t *page_features(struct page *page);

#endif
