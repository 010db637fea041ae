/* The library's end of the socket to hwctld. */
#ifndef HWCTL_CONNECTION_H
#define HWCTL_CONNECTION_H

#include "hwctl/protocol.h"

#include <sys/types.h>

/* Reaches root's hwctld if it admits us, or else this user's own, which is started if need be.
 * `sysfs` is a real path. Returns the socket, or a negative errno. */
int connection_open(const char *sysfs, struct error *error);

/* The same for one user's hwctld, if it runs; otherwise -ECONNREFUSED. */
int connection_reach(const char *sysfs, uid_t user, struct error *error);

/* The socket has room for so many, and for their replies. */
#define CONNECTION_MOST_REQUESTS 32

/* Sets the requests' version. Returns the result of the last that failed, or else of the last, and
 * copies any message. -ECONNRESET means that hwctld is gone or has stopped answering: close the
 * socket. */
int connection_call(int fd, struct request *requests, size_t count, struct error *error);

#endif
