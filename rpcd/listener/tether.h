/*
 * Ends a process group when this process lets go of it, or dies, even of SIGKILL. The kernel does
 * it: each end of a pipe is told to send SIGKILL to the group when the other one closes.
 */
#ifndef RPCD_LISTENER_TETHER_H
#define RPCD_LISTENER_TETHER_H

#include <stdbool.h>
#include <sys/types.h>

/* Starts out zeroed. */
struct tether {
    bool is_tied;
    int ends[2];
};

/* Returns 0 or a negative errno. */
int tether_tie(struct tether *tether, pid_t group);

/* Accepts one that is not tied. */
void tether_cut(struct tether *tether);

#endif
