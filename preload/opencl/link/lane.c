#include "preload/opencl/link/lane.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/macros.h"
#include "preload/opencl/link/session.h"

#define MOST_KEPT_OUTPUT (256 * MIB)

static cl_int announce(struct lane *lane, Wire__Command *command, uint64_t *id)
{
    cl_int status = session_new_name(lane->session, id);
    if (status == CL_SUCCESS &&
        (status = stream_send(lane->session, command, (struct entry){.lane = lane})) != CL_SUCCESS)
        session_release_name(lane->session, TAKE(*id));
    return status;
}

bool lane_open(struct lane *lane, struct session *session, device_set devices)
{
    SESSION_GUARD(session);
    *lane = (struct lane){.session = session, .deadline_ns = UINT64_MAX};
    uint32_t indices[MOST_DEVICES];
    Wire__CreateContext create = WIRE__CREATE_CONTEXT__INIT;
    create.devices = indices;
    for (unsigned i = 0; i < MOST_DEVICES; i++) {
        if (devices >> i & 1)
            indices[create.n_devices++] = i;
    }
    if (announce(lane, &WIRE_COMMAND(CREATE_CONTEXT, create_context, &create), &create.id) !=
        CL_SUCCESS) {
        ledger_forget_lane(&session->ledger, lane);
        lane->session = NULL;
        return false;
    }
    lane->context = create.id;
    list_append(&session_retain(session)->lanes, &lane->link);
    return true;
}

void lane_close(struct lane *lane)
{
    struct session *session = TAKE(lane->session);
    if (!session)
        return;
    SESSION_GUARD(session);
    ledger_forget_lane(&session->ledger, lane);
    for (size_t i = 0; i < MOST_DEVICES; i++)
        session_release_name(session, lane->queues[i]);
    session_release_name(session, lane->context);
    free(TAKE(lane->output));
    list_remove(&lane->link);
    session_release(session);
}

cl_int lane_create(struct lane *lane, Wire__Command *command, uint64_t *id, size_t bytes)
{
    struct session *session = lane->session;
    SESSION_GUARD(session);
    /* Creation gets no reply, so what the server would refuse is refused here. */
    uint64_t limit = session->welcome ? session->welcome->limits->memory_bytes : 0;
    if (limit && bytes > limit - session->memory_bytes) {
        log_write(session_log_level(session), "server %s allows a client only %ju bytes of memory",
                  session->address, (uintmax_t)limit);
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    }
    cl_int status = announce(lane, command, id);
    session->memory_bytes += status == CL_SUCCESS ? bytes : 0;
    return status;
}

void lane_release(struct lane *lane, uint64_t name, size_t bytes)
{
    SESSION_GUARD(lane->session);
    lane->session->memory_bytes -= bytes;
    session_release_name(lane->session, name);
}

cl_int lane_find_queue(struct lane *lane, unsigned device, uint64_t *name)
{
    cl_int status = CL_SUCCESS;
    if (!lane->queues[device]) {
        Wire__CreateQueue create = WIRE__CREATE_QUEUE__INIT;
        create.context = lane->context;
        create.device = device;
        status = announce(lane, &WIRE_COMMAND(CREATE_QUEUE, create_queue, &create), &create.id);
        lane->queues[device] = create.id;
    }
    *name = lane->queues[device];
    return status;
}

void lane_flush(struct lane *lane, bool unattended)
{
    SESSION_GUARD(lane->session);
    lane->session->stream.reads_flushed |= unattended;
    stream_flush(lane->session);
}

/* Whether the server will say when the command at `sequence` has run. */
static bool expects_news(const struct lane *lane, uint64_t sequence)
{
    const struct ledger *ledger = &lane->session->ledger;
    const struct entry *read = ledger_find(ledger, lane->last_read);
    return sequence <= ledger->last_sync ||
           (sequence <= lane->last_read && read && read->kind == ENTRY_READ);
}

enum ending lane_wait(struct lane *lane, uint64_t until_ns)
{
    return lane_wait_for(lane, UINT64_MAX, until_ns);
}

enum ending lane_wait_for(struct lane *lane, uint64_t sequence, uint64_t until_ns)
{
    struct session *session = lane->session;
    SESSION_GUARD(session);
    sequence = MIN(sequence, lane->last_sent);
    while (!session_is_lost(session) && lane->last_settled < sequence) {
        if (lane->last_awaited < sequence)
            session->home->round_trips++;
        lane->last_awaited = sequence;
        /* A read must not outlive its wait, so a wait that cannot be served ends the session. */
        if (!expects_news(lane, sequence) &&
            stream_send_sync(session, (struct entry){0}) != CL_SUCCESS)
            session_fail(session, -ENOMEM, "out of memory");
        else if (TAKE(lane->is_interrupted) || clock_now_ns() >= until_ns)
            return ENDING_NOT_YET;
        else if (lane->last_settled < sequence)
            stream_wait(session, until_ns);
    }
    if (session_is_lost(session))
        return session->was_late ? ENDING_LATE : ENDING_LOST;
    if (sequence == lane->last_sent)
        session->stream.confirmed_sent = session->stream.counted_sent;
    return lane->failure ? ENDING_REFUSED : ENDING_DONE;
}

void lane_interrupt(struct lane *lane)
{
    if (!session_try_enter(lane->session))
        return;
    lane->is_interrupted = true;
    stream_notify(lane->session);
    session_leave(lane->session);
}

cl_int lane_take_failure(struct lane *lane, struct error *cause)
{
    SESSION_GUARD(lane->session);
    if (cause)
        *cause = lane->cause;
    lane->cause.message[0] = '\0';
    return TAKE(lane->failure);
}

int lane_keep_output(struct lane *lane, const void *text, size_t size)
{
    size_t total = lane->output_size + size;
    if (size == 0)
        return 0;
    if (total > MOST_KEPT_OUTPUT || ARRAY_RESERVE(lane->output, lane->output_capacity, total) < 0)
        return -ENOMEM;
    memcpy(lane->output + lane->output_size, text, size);
    lane->output_size = total;
    return 0;
}

char *lane_take_output(struct lane *lane, size_t *size)
{
    SESSION_GUARD(lane->session);
    *size = lane->output_size;
    lane->output_size = lane->output_capacity = 0;
    return TAKE(lane->output);
}
