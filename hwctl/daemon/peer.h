/* Who is at the other end of a socket, and whether they are let in. */
#ifndef HWCTL_DAEMON_PEER_H
#define HWCTL_DAEMON_PEER_H

#include "common/error.h"

#include <sys/socket.h>

#define NO_GROUP ((gid_t)-1)

/* Admits root, our own user and the members of `group`. Returns 0 or a negative errno. */
int peer_admit(int fd, gid_t group, struct ucred *peer, struct error *error);

#endif
