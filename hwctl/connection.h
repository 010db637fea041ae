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

/* Sets the request's version. Returns the reply's result, and copies its message if it has one.
 * -ECONNRESET means that hwctld is gone or has stopped answering: close the socket. */
int connection_call(int fd, struct request *request, struct error *error);

#endif
