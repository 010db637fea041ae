#include "hwctl/daemon/peer.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdbool.h>
#include <string.h>

#define MOST_GROUPS 1024

/* Returns how many groups it found. */
static int find_groups(int fd, const struct ucred *peer, gid_t *groups)
{
    socklen_t size = MOST_GROUPS * sizeof *groups;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
        return (int)(size / sizeof *groups);
    /* Before Linux 4.13 there is only the user database to ask. */
    const struct passwd *user = errno == ENOPROTOOPT ? getpwuid(peer->uid) : NULL;
    int count = MOST_GROUPS;
    return user && getgrouplist(user->pw_name, user->pw_gid, groups, &count) >= 0 ? count : 0;
}

static bool is_member(int fd, const struct ucred *peer, gid_t group)
{
    gid_t groups[MOST_GROUPS];
    int count = find_groups(fd, peer, groups);
    for (int i = 0; i < count; i++) {
        if (groups[i] == group)
            return true;
    }
    return peer->gid == group;
}

int peer_admit(int fd, gid_t group, struct ucred *peer, struct error *error)
{
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof *peer}) < 0)
        return error_set(error, -errno, "cannot tell who is calling: %s", strerror(errno));
    if (peer->uid == 0 || peer->uid == getuid() ||
        (group != NO_GROUP && is_member(fd, peer, group)))
        return 0;
    return error_set(error, -EACCES, "user %u is not in the group that hwctld serves", peer->uid);
}
