#include "rpcd/listener/tether.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

int tether_tie(struct tether *tether, pid_t group)
{
    if (pipe2(tether->ends, O_CLOEXEC) < 0)
        return -errno;
    tether->is_tied = true;
    for (size_t i = 0; i < 2; i++) {
        int end = tether->ends[i];
        if (fcntl(end, F_SETOWN, -group) < 0 || fcntl(end, F_SETSIG, SIGKILL) < 0 ||
            fcntl(end, F_SETFL, O_ASYNC) < 0)
            return -errno;
    }
    return 0;
}

void tether_cut(struct tether *tether)
{
    for (size_t i = 0; i < 2 && tether->is_tied; i++)
        close(tether->ends[i]);
    tether->is_tied = false;
}
