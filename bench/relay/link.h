/* A modelled network link, shared by the TCP connections that cross it. */
#ifndef BENCH_RELAY_LINK_H
#define BENCH_RELAY_LINK_H

#include "common/list.h"

#include <poll.h>
#include <stdint.h>

enum direction {
    UP, /* from client to server */
    DOWN,
    DIRECTIONS
};

enum {
    LINK_MOST_CONNECTIONS = 256
};

enum fault_kind {
    FAULT_NONE,
    FAULT_CUT,   /* closes the present connections */
    FAULT_FREEZE /* nothing passes until `frozen` is cleared */
};

struct fault {
    enum fault_kind kind;
    bool counts[DIRECTIONS];
    uint64_t bytes_left; /* to deliver before it strikes */
};

struct link {
    uint64_t round_trip_ns;
    double rate; /* bytes a second each way; 0 for no limit */
    bool frozen;
    struct fault fault;

    uint64_t delivered[DIRECTIONS];
    /* The longest chain of request and reply in one connection, each sent after the one before it
     * had arrived. Requests that overlap count once. */
    uint64_t round_trips;
    uint64_t accepted;
    uint64_t faults;

    uint64_t busy_until_ns[DIRECTIONS];
    struct list connections;
    size_t connection_count;
};

/* Takes over both non-blocking sockets, and closes them if there is no room. */
void link_add(struct link *link, int client, int server);

/* Fills two entries of `fds` for each connection, and returns the time at which link_move is due
 * whatever they show, or UINT64_MAX. */
uint64_t link_watch(const struct link *link, struct pollfd *fds);

/* Receives what there is room for, and delivers what is due. */
void link_move(struct link *link);

void link_set_fault(struct link *link, struct fault fault);
void link_reset_counts(struct link *link);
void link_close_all(struct link *link);

#endif
