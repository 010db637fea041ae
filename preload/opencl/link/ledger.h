/* What has been sent and is not yet known to have run, by sequence number. */
#ifndef PRELOAD_OPENCL_LINK_LEDGER_H
#define PRELOAD_OPENCL_LINK_LEDGER_H

#include "preload/opencl/api/command.h"

#include <stdint.h>

struct lane;
struct receipt;
struct session;

enum entry_kind {
    ENTRY_SILENT, /* the server speaks of it only if it fails */
    ENTRY_LAUNCH,
    ENTRY_READ,
    ENTRY_SYNC,
    ENTRY_SETTLED
};

struct entry {
    enum entry_kind kind;
    bool may_print;
    bool on_trial;
    bool is_hashed;    /* a read whose receipt gets its digest */
    bool was_timed;    /* by the server, on whose clock the receipt's times are until the end */
    uint64_t sent_ns;  /* 0 unless the receipt gets its times */
    struct lane *lane; /* or NULL */
    struct receipt *receipt; /* or NULL */

    /* Where a read's bytes go. */
    void *target;
    struct box box;
};

struct ledger {
    struct entry *ring;
    size_t capacity; /* a power of two */
    uint64_t first;
    uint64_t next;

    uint64_t last_sync;
    uint64_t trial; /* the launch whose verdict is awaited, or 0 */
    cl_int verdict; /* on the last */
    size_t launches;
    size_t reads;
    size_t awaited; /* reads and syncs */
};

void ledger_init(struct ledger *ledger);
void ledger_destroy(struct ledger *ledger);

static inline size_t ledger_size(const struct ledger *ledger)
{
    return (size_t)(ledger->next - ledger->first);
}

/* Makes sure that the next ledger_add has room. Returns 0 or -ENOMEM. */
int ledger_reserve(struct ledger *ledger);

/* Enters the command whose sequence number is `ledger->next`. */
void ledger_add(struct ledger *ledger, struct entry entry);

/* Returns NULL for a command that is settled or was never sent. Adding moves entries. */
struct entry *ledger_find(const struct ledger *ledger, uint64_t sequence);

/* The read or sync at `sequence` has been answered: settles it and all that it covers. Returns 0,
 * or -EBADMSG if the server passed over a read. */
int ledger_settle(struct session *session, uint64_t sequence);

/* The server failed the unsettled command at `sequence`. */
void ledger_fail(struct session *session, uint64_t sequence, cl_int status, const char *cause);

/* The server's verdict on the launch at `trial`. A refusal fails nothing else. */
void ledger_judge(struct ledger *ledger, cl_int verdict);

void ledger_forget_lane(struct ledger *ledger, const struct lane *lane);

/* The lane that kernel output most likely comes from, or NULL if no kernel is running. */
struct lane *ledger_printing_lane(const struct ledger *ledger);

#endif
