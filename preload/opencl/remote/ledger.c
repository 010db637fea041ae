#include "preload/opencl/remote/ledger.h"

#include "preload/opencl/remote/context.h"
#include "preload/opencl/remote/event.h"
#include "preload/opencl/remote/session.h"

#include <errno.h>

void ledger_init(struct ledger *ledger)
{
    *ledger = (struct ledger){.first = 1, .next = 1};
    list_init(&ledger->inquiries);
    list_init(&ledger->reads);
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

static uintptr_t target_start(cl_event read)
{
    return (uintptr_t)read->target + read->box.offset;
}

static void add_read(struct ledger *ledger, cl_event read)
{
    uintptr_t start = target_start(read), end = start + box_span(&read->box);
    bool alone = list_empty(&ledger->reads);
    ledger->reads_start = alone ? start : MIN(ledger->reads_start, start);
    ledger->reads_end = alone ? end : MAX(ledger->reads_end, end);
    list_append(&ledger->reads, &read->read_link);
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
    if (entry.context) {
        object_hold(entry.context);
        entry.context->last_sent = sequence;
    }
    if (!entry.event || !entry.context)
        return;
    object_hold(entry.event);
    entry.context->last_event = sequence;
    if (entry.kind == ENTRY_READ) {
        entry.context->last_read = sequence;
        add_read(ledger, entry.event);
    }
    event_submitted(entry.event, sequence);
}

struct entry *ledger_find(const struct ledger *ledger, uint64_t sequence)
{
    if (sequence < ledger->first || sequence >= ledger->next)
        return NULL;
    struct entry *entry = slot(ledger, sequence);
    return entry->kind == ENTRY_SETTLED ? NULL : entry;
}

static void end_event(cl_event event, cl_int status)
{
    list_remove(&event->read_link);
    event_finish(event, event->failure ? event->failure : status);
    object_drop(event);
}

static void settle(struct remote_session *session, uint64_t sequence, cl_int status)
{
    struct ledger *ledger = &session->ledger;
    struct entry entry = *slot(ledger, sequence);
    *slot(ledger, sequence) = (struct entry){.kind = ENTRY_SETTLED};
    ledger->launches -= entry.kind == ENTRY_LAUNCH;
    ledger->awaited -= entry.kind == ENTRY_READ || entry.kind == ENTRY_SYNC;
    if (entry.counter && status == CL_COMPLETE)
        session->home->counters.add(entry.counter);
    if (entry.context && status == CL_COMPLETE)
        entry.context->last_settled = MAX(entry.context->last_settled, sequence);
    if (entry.event)
        end_event(entry.event, status);
    object_drop(entry.context);
}

/* The server takes commands in order, so any answer shows that those of no context went well. */
static void trim(struct ledger *ledger, uint64_t answered)
{
    for (; ledger->first < ledger->next; ledger->first++) {
        const struct entry *entry = slot(ledger, ledger->first);
        bool passed = entry->kind == ENTRY_SILENT && !entry->context && ledger->first < answered;
        if (entry->kind != ENTRY_SETTLED && !passed)
            break;
    }
}

int ledger_settle(struct remote_session *session, uint64_t sequence)
{
    struct ledger *ledger = &session->ledger;
    const struct entry *answered = slot(ledger, sequence);
    cl_context only = answered->kind == ENTRY_READ ? answered->context : NULL;
    uint64_t start = only ? MAX(ledger->first, only->last_settled + 1) : ledger->first;
    for (uint64_t earlier = start; earlier < sequence; earlier++) {
        const struct entry *entry = slot(ledger, earlier);
        if (entry->kind == ENTRY_SETTLED || entry->kind == ENTRY_SYNC ||
            (only && entry->context != only))
            continue;
        if (entry->kind == ENTRY_READ)
            return -EBADMSG;
        settle(session, earlier, CL_COMPLETE);
    }
    settle(session, sequence, CL_COMPLETE);
    trim(ledger, sequence);
    return 0;
}

void ledger_fail(struct remote_session *session, uint64_t sequence, cl_int status)
{
    struct entry *entry = slot(&session->ledger, sequence);
    entry->counter = NULL;
    if (entry->context)
        context_note_failure(entry->context, status, entry->kernel);
    if (entry->event)
        entry->event->failure = status;
    if (entry->kind == ENTRY_READ) {
        /* Its data would have settled it and the commands before it. Now a sync must. */
        entry->kind = ENTRY_SILENT;
        session->ledger.awaited--;
        end_event(TAKE(entry->event), status);
        session->stream.sync_due = true;
    }
}

void ledger_judge(struct ledger *ledger, cl_int verdict)
{
    struct entry *entry = slot(ledger, ledger->trial);
    ledger->trial = 0;
    entry->event->failure = verdict;
    if (verdict != CL_SUCCESS)
        entry->counter = NULL;
}

void ledger_fail_all(struct remote_session *session)
{
    struct ledger *ledger = &session->ledger;
    for (; ledger->first < ledger->next; ledger->first++)
        settle(session, ledger->first, SESSION_LOST);
    while (!list_empty(&ledger->inquiries))
        ledger_close_inquiry(CONTAINER_OF(ledger->inquiries.next, struct inquiry, link));
}

bool ledger_will_fill(const struct ledger *ledger, const void *start, size_t size)
{
    uintptr_t from = (uintptr_t)start, to = from + size;
    if (to <= ledger->reads_start || ledger->reads_end <= from)
        return false;
    list_for_each (struct _cl_event, read, &ledger->reads, read_link)
        if (target_start(read) < to && from < target_start(read) + box_span(&read->box))
            return true;
    return false;
}

cl_context ledger_printing_context(const struct ledger *ledger)
{
    cl_context oldest = NULL;
    for (uint64_t sequence = ledger->first; sequence < ledger->next; sequence++) {
        const struct entry *entry = slot(ledger, sequence);
        if (entry->may_print)
            return entry->context;
        if (entry->kind == ENTRY_LAUNCH && !oldest)
            oldest = entry->context;
    }
    return oldest;
}

void ledger_open_inquiry(struct ledger *ledger, struct inquiry *inquiry, void *owner)
{
    object_hold(owner);
    inquiry->owner = owner;
    list_append(&ledger->inquiries, &inquiry->link);
}

struct inquiry *ledger_find_inquiry(const struct ledger *ledger, uint64_t sequence)
{
    list_for_each (struct inquiry, inquiry, &ledger->inquiries, link)
        if (inquiry->sequence == sequence)
            return inquiry;
    return NULL;
}

void ledger_close_inquiry(struct inquiry *inquiry)
{
    list_remove(&inquiry->link);
    object_drop(TAKE(inquiry->owner));
}
