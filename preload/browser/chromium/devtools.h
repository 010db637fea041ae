/* A client for Chromium's DevTools pipe. For one thread at a time. */
#ifndef PRELOAD_BROWSER_CHROMIUM_DEVTOOLS_H
#define PRELOAD_BROWSER_CHROMIUM_DEVTOOLS_H

#include <jansson.h>

/* Where a browser started with this flag reads commands and writes replies. */
#define DEVTOOLS_FLAG "--remote-debugging-pipe"
#define DEVTOOLS_COMMAND_FD 3
#define DEVTOOLS_REPLY_FD 4

struct devtools;

/* Makes a client, and the descriptor that the browser must have as both of the above. Both ends
 * close on exec. Returns 0 or a negative errno. */
int devtools_open(struct devtools **devtools, int *browser_fd);

/* This ends the browser. Accepts NULL. */
void devtools_close(struct devtools *devtools);

/*
 * Calls a method of the browser or, with a `session`, of a page, and takes `parameters`, which may
 * be NULL. Returns the result, or NULL after a refusal, a long silence or the browser's end.
 */
json_t *devtools_call(struct devtools *devtools, const char *session, const char *method,
                      json_t *parameters);

/* The same where the result is of no use. Returns 0 or -EIO. */
int devtools_send(struct devtools *devtools, const char *session, const char *method,
                  json_t *parameters);

/* Why the last call failed. It may quote the page, so it is not for logs. */
const char *devtools_message(const struct devtools *devtools);

#endif
