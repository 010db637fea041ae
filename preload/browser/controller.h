/* The thread that follows gestures, steers them and reports them. There is one to a browser. */
#ifndef PRELOAD_BROWSER_CONTROLLER_H
#define PRELOAD_BROWSER_CONTROLLER_H

#include "preload/browser/config.h"

/* `config` must last as long as the process. Returns 0 or a negative errno. */
int controller_start(struct browser_config *config);

/* Has the controller release its setting and write the report, and waits briefly for that. Does
 * nothing in a forked child or a second time. Safe in a signal handler. */
void controller_stop(void);

#endif
