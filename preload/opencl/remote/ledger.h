/* What has been sent and is not yet known to have run, by sequence number. */
#ifndef PRELOAD_OPENCL_REMOTE_LEDGER_H
#define PRELOAD_OPENCL_REMOTE_LEDGER_H

#include "preload/opencl/remote/object.h"
#include "wire/protocol.h"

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
    cl_context context; /* held, or NULL */
    cl_event event;     /* held, or NULL */
    cl_kernel kernel;   /* only for comparing */
    void *counter;      /* to add a launch to if it succeeds, or NULL */
};

/* A question whose answer comes in its own time: a build, or a request for binaries. */
struct inquiry {
    struct list link;
    struct object *owner; /* held while the inquiry is open, and NULL otherwise */
    uint64_t sequence;
    Wire__Reply__KindCase expected;
    size_t device_count;
    Wire__Reply *answer; /* the owner's to free; NULL if the session was lost first */
};

struct ledger {
    struct entry *ring;
    size_t capacity; /* a power of two */
    uint64_t first;
    uint64_t next;
    uint64_t last_sync;
    uint64_t trial; /* the launch whose verdict is awaited, or 0 */
    size_t launches;
    size_t awaited; /* reads and syncs */
    size_t watched; /* events with a callback */
    struct list inquiries;

    /* The events of the reads, and bounds on the addresses that they will fill. */
    struct list reads;
    uintptr_t reads_start;
    uintptr_t reads_end;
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
int ledger_settle(struct remote_session *session, uint64_t sequence);

/* The server failed the unsettled command at `sequence`. */
void ledger_fail(struct remote_session *session, uint64_t sequence, cl_int status);

/* The server's verdict on the launch at `trial`. A refusal fails only its event. */
void ledger_judge(struct ledger *ledger, cl_int verdict);

void ledger_fail_all(struct remote_session *session);

/* Whether a read has yet to fill any of these bytes. */
bool ledger_will_fill(const struct ledger *ledger, const void *start, size_t size);

/* The context that kernel output most likely comes from, or NULL if no kernel is running. */
cl_context ledger_printing_context(const struct ledger *ledger);

void ledger_open_inquiry(struct ledger *ledger, struct inquiry *inquiry, void *owner);
struct inquiry *ledger_find_inquiry(const struct ledger *ledger, uint64_t sequence);
void ledger_close_inquiry(struct inquiry *inquiry);

#endif
