#include "preload/opencl/link/ledger.h"

#include <errno.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/macros.h"
#include "preload/opencl/link/lane.h"
#include "preload/opencl/link/session.h"
#include "preload/opencl/state/receipt.h"

void ledger_init(struct ledger *ledger)
{
    *ledger = (struct ledger){.first = 1, .next = 1};
}

void ledger_destroy(struct ledger *ledger)
{
    free(ledger->ring);
}

static struct entry *slot(const struct ledger *ledger, uint64_t sequence)
{
    return &ledger->ring[sequence & (ledger->capacity - 1)];
}

int ledger_reserve(struct ledger *ledger)
{
    if (ledger_size(ledger) < ledger->capacity)
        return 0;
    size_t capacity = MAX(ledger->capacity * 2, 64);
    struct entry *ring = calloc(capacity, sizeof *ring);
    if (!ring)
        return -ENOMEM;
    for (uint64_t sequence = ledger->first; sequence < ledger->next; sequence++)
        ring[sequence & (capacity - 1)] = *slot(ledger, sequence);
    free(ledger->ring);
    ledger->ring = ring;
    ledger->capacity = capacity;
    return 0;
}

void ledger_add(struct ledger *ledger, struct entry entry)
{
    uint64_t sequence = ledger->next++;
    *slot(ledger, sequence) = entry;
    ledger->launches += entry.kind == ENTRY_LAUNCH;
    ledger->awaited += entry.kind == ENTRY_READ || entry.kind == ENTRY_SYNC;
    if (entry.kind == ENTRY_SYNC)
        ledger->last_sync = sequence;
    if (entry.on_trial)
        ledger->trial = sequence;
    ledger->reads += entry.kind == ENTRY_READ;
    if (entry.receipt)
        entry.receipt->sequence = sequence;
    if (entry.lane)
        entry.lane->last_sent = sequence;
    if (entry.lane && entry.kind == ENTRY_READ)
        entry.lane->last_read = sequence;
}

struct entry *ledger_find(const struct ledger *ledger, uint64_t sequence)
{
    if (sequence < ledger->first || sequence >= ledger->next)
        return NULL;
    struct entry *entry = slot(ledger, sequence);
    return entry->kind == ENTRY_SETTLED ? NULL : entry;
}

/* Keeps the server's durations, and a lane's commands in their order. */
static void settle_times(const struct gauge *gauge, const struct entry *entry)
{
    struct receipt *receipt = entry->receipt;
    uint64_t duration_ns = receipt->ended_ns - receipt->started_ns;
    uint64_t started_ns =
        gauge_local_time(gauge, entry->was_timed ? receipt->started_ns : gauge->server_now_ns);
    started_ns = MIN(started_ns, clock_now_ns());
    receipt->started_ns = MAX(started_ns, MAX(entry->sent_ns, entry->lane->busy_until_ns));
    receipt->ended_ns = entry->lane->busy_until_ns = receipt->started_ns + duration_ns;
}

static void settle(struct session *session, uint64_t sequence)
{
    struct ledger *ledger = &session->ledger;
    struct entry *entry = slot(ledger, sequence);
    ledger->launches -= entry->kind == ENTRY_LAUNCH;
    ledger->reads -= entry->kind == ENTRY_READ;
    ledger->awaited -= entry->kind == ENTRY_READ || entry->kind == ENTRY_SYNC;
    if (entry->lane)
        entry->lane->last_settled = MAX(entry->lane->last_settled, sequence);
    if (entry->lane && entry->receipt && entry->sent_ns)
        settle_times(&session->gauge, entry);
    entry->kind = ENTRY_SETTLED;
}

/* The server takes commands in order, so any answer shows that those of no lane went well. */
static void trim(struct ledger *ledger, uint64_t answered)
{
    for (; ledger->first < ledger->next; ledger->first++) {
        const struct entry *entry = slot(ledger, ledger->first);
        bool passed = entry->kind == ENTRY_SILENT && !entry->lane && ledger->first < answered;
        if (entry->kind != ENTRY_SETTLED && !passed)
            break;
    }
}

int ledger_settle(struct session *session, uint64_t sequence)
{
    struct ledger *ledger = &session->ledger;
    const struct entry *answered = slot(ledger, sequence);
    const struct lane *only = answered->kind == ENTRY_READ ? answered->lane : NULL;
    uint64_t start = only ? MAX(ledger->first, only->last_settled + 1) : ledger->first;
    for (uint64_t earlier = start; earlier < sequence; earlier++) {
        const struct entry *entry = slot(ledger, earlier);
        if (entry->kind == ENTRY_SETTLED || entry->kind == ENTRY_SYNC ||
            (only && entry->lane != only))
            continue;
        if (entry->kind == ENTRY_READ)
            return -EBADMSG;
        settle(session, earlier);
    }
    settle(session, sequence);
    trim(ledger, sequence);
    return 0;
}

void ledger_fail(struct session *session, uint64_t sequence, cl_int status, const char *cause)
{
    struct entry *entry = slot(&session->ledger, sequence);
    struct lane *lane = entry->lane;
    if (lane && !lane->failure)
        lane->failure = status;
    if (lane && !lane->cause.message[0] && status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        error_format(&lane->cause, "%s", cause);
    if (entry->receipt)
        entry->receipt->failure = status;
    if (entry->kind == ENTRY_READ) {
        /* Its data would have settled it and the commands before it. Now a sync must. */
        entry->kind = ENTRY_SILENT;
        session->ledger.reads--;
        session->ledger.awaited--;
        session->stream.sync_due = true;
    }
}

void ledger_judge(struct ledger *ledger, cl_int verdict)
{
    if (verdict != CL_SUCCESS)
        slot(ledger, ledger->trial)->receipt = NULL;
    ledger->trial = 0;
    ledger->verdict = verdict;
}

void ledger_forget_lane(struct ledger *ledger, const struct lane *lane)
{
    for (uint64_t sequence = ledger->first; sequence < ledger->next; sequence++) {
        struct entry *entry = slot(ledger, sequence);
        if (entry->lane == lane)
            *entry = (struct entry){.kind = entry->kind};
    }
}

struct lane *ledger_printing_lane(const struct ledger *ledger)
{
    struct lane *oldest = NULL;
    for (uint64_t sequence = ledger->first; sequence < ledger->next; sequence++) {
        const struct entry *entry = slot(ledger, sequence);
        if (entry->kind == ENTRY_LAUNCH && entry->may_print)
            return entry->lane;
        if (entry->kind == ENTRY_LAUNCH && !oldest)
            oldest = entry->lane;
    }
    return oldest;
}
