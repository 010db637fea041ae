#include "preload/opencl/link/replies.h"

#include <errno.h>
#include <xxhash.h>

#include "common/hash.h"
#include "common/log.h"
#include "common/macros.h"
#include "preload/opencl/link/lane.h"
#include "preload/opencl/link/remote_program.h"
#include "preload/opencl/link/session.h"
#include "preload/opencl/state/receipt.h"
#include "wire/channel.h"

static int malformed(struct session *session, const char *what)
{
    return session_fail(session, -EBADMSG, "it sent %s", what);
}

static void take_progress(struct session *session, const Wire__Progress *progress)
{
    if (!progress)
        return;
    gauge_set_clock(&session->gauge, progress->now_ns);
    for (size_t i = 0; i < progress->n_times; i++) {
        const Wire__Times *times = progress->times[i];
        struct entry *entry = ledger_find(&session->ledger, times->sequence);
        if (!entry || !entry->receipt || !entry->sent_ns)
            continue;
        entry->was_timed = true;
        entry->receipt->started_ns = times->started;
        entry->receipt->ended_ns = MAX(times->started, times->ended);
    }
}

static int settle(struct session *session, uint64_t sequence)
{
    if (ledger_settle(session, sequence) < 0)
        return malformed(session, "no data for a read");
    return 0;
}

static int take_done(struct session *session, const Wire__Reply *reply)
{
    const struct entry *entry = ledger_find(&session->ledger, reply->sequence);
    if (!entry || entry->kind != ENTRY_SYNC)
        return malformed(session, "an answer to no question");
    take_progress(session, reply->done->progress);
    return settle(session, reply->sequence);
}

static int take_data(struct session *session, const Wire__Reply *reply, bool prompt)
{
    const struct entry *entry = ledger_find(&session->ledger, reply->sequence);
    const struct entry *read = entry && entry->kind == ENTRY_READ && entry->target ? entry : NULL;
    uint64_t size = reply->data->size;
    if (read ? size != box_bytes(&read->box)
             : !gauge_expects(&session->gauge, reply->sequence, size))
        return malformed(session, "data that was not asked for");
    session->incoming = (struct incoming){reply->sequence, read != NULL, (size_t)size, 0};
    if (read && read->is_hashed)
        XXH3_64bits_reset(session->hasher);
    gauge_begin_data(session, prompt);
    take_progress(session, reply->data->progress);
    return 0;
}

static int take_bytes(struct session *session)
{
    struct incoming *incoming = &session->incoming;
    const struct entry read =
        incoming->is_read ? *ledger_find(&session->ledger, incoming->sequence) : (struct entry){0};
    uint64_t *digest = read.is_hashed ? &read.receipt->digest : NULL;
    while (incoming->received < incoming->size) {
        char dropped[4 * KIB], *target = dropped;
        size_t size = MIN(sizeof dropped, incoming->size - incoming->received);
        if (read.target)
            target = (char *)read.target + box_run(&read.box, incoming->received, &size);
        ssize_t stored = channel_receive_bulk(session->stream.channel, target, size);
        if (stored < 0)
            return (int)stored;
        if (digest)
            hash_add(session->hasher, target, (size_t)stored);
        size_t before = incoming->received;
        incoming->received += (size_t)stored;
        if (before / MIB != incoming->received / MIB)
            stream_keep_alive(session);
    }
    if (digest)
        *digest = XXH3_64bits_digest(session->hasher);
    struct incoming whole = *incoming;
    *incoming = (struct incoming){0};
    gauge_end_data(session, whole.sequence, whole.size);
    return whole.is_read ? settle(session, whole.sequence) : 0;
}

static int take_answer(struct session *session, const Wire__Reply *reply)
{
    int result = remote_program_take_answer(session, reply);
    return result == -ENOENT || result == -EBADMSG
               ? malformed(session, "an answer that does not fit the question")
               : result;
}

/* Returns whether the reply was about the launch on trial. */
static bool take_verdict(struct session *session, uint64_t sequence, cl_int verdict)
{
    bool awaited = sequence == session->ledger.trial && ledger_find(&session->ledger, sequence);
    if (awaited)
        ledger_judge(&session->ledger, verdict);
    return awaited;
}

static int take_failure(struct session *session, const Wire__Reply *reply)
{
    const Wire__Failure *failure = reply->failure;
    if (failure->code >= 0)
        return malformed(session, "a failure without an error code");
    if (take_verdict(session, reply->sequence, failure->code))
        return 0;
    bool consequence = failure->code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    log_write(consequence ? LOG_LEVEL_DEBUG : session_log_level(session),
              "server %s failed a command with error %d: %s", session->address, failure->code,
              failure->message);
    int result = remote_program_take_answer(session, reply);
    if (result != -ENOENT)
        return result;
    const struct entry *entry = ledger_find(&session->ledger, reply->sequence);
    if (!entry || entry->kind == ENTRY_SYNC)
        return malformed(session, "the failure of a command that was not under way");

    session->memos.in_doubt = true;
    gauge_cancel(&session->gauge, reply->sequence);
    ledger_fail(session, reply->sequence, failure->code, failure->message);
    return 0;
}

static int take_refusal(struct session *session, const Wire__Refusal *refusal)
{
    bool about_keys = refusal->cause == WIRE__REFUSAL__CAUSE__NEEDS_KEY ||
                      refusal->cause == WIRE__REFUSAL__CAUSE__HAS_NO_KEY ||
                      refusal->cause == WIRE__REFUSAL__CAUSE__REVOKED;
    return session_fail(session, about_keys ? -EACCES : -ECONNREFUSED, "%s",
                        *refusal->message ? refusal->message : "it refuses to serve us");
}

static int take_output(struct session *session, const Wire__Output *output)
{
    struct lane *lane = ledger_printing_lane(&session->ledger);
    return lane ? lane_keep_output(lane, output->text.data, output->text.len) : 0;
}

static int take_reply(struct session *session, const Wire__Reply *reply, bool prompt)
{
    if (reply->kind_case == WIRE__REPLY__KIND_REFUSAL)
        return take_refusal(session, reply->refusal);
    if ((reply->kind_case == WIRE__REPLY__KIND_WELCOME) != !session->greeting)
        return malformed(session, "a greeting out of turn");

    switch (reply->kind_case) {
    case WIRE__REPLY__KIND_WELCOME:
        return session_welcome(session, reply->welcome);
    case WIRE__REPLY__KIND_DONE:
        return take_done(session, reply);
    case WIRE__REPLY__KIND_DATA:
        return take_data(session, reply, prompt);
    case WIRE__REPLY__KIND_FAILURE:
        return take_failure(session, reply);
    case WIRE__REPLY__KIND_ACCEPTED:
        take_verdict(session, reply->sequence, CL_SUCCESS);
        return 0;
    case WIRE__REPLY__KIND_BUILT:
    case WIRE__REPLY__KIND_BINARIES:
        return take_answer(session, reply);
    case WIRE__REPLY__KIND_RECALLED:
        return contents_take_answer(&session->contents, reply);
    case WIRE__REPLY__KIND_OUTPUT:
        return take_output(session, reply->output);
    case WIRE__REPLY__KIND_PROGRESS:
        take_progress(session, reply->progress);
        return 0;
    case WIRE__REPLY__KIND_DRAIN:
        log_info("server %s is stopping", session->address);
        session->state = SESSION_DRAINING;
        session->home->summon(session->home);
        return 0;
    case WIRE__REPLY__KIND_CRASH:
        session->crash =
            (struct crash){true, reply->crash->first_suspect, reply->crash->last_suspect};
        return session_fail(session, -ECONNABORTED, "its worker crashed with signal %u",
                            reply->crash->signal);
    default:
        return 0;
    }
}

bool replies_receive(struct session *session, bool prompt)
{
    bool any = false;
    while (!session->fault) {
        int result;
        if (session->incoming.sequence) {
            result = take_bytes(session);
        } else {
            ProtobufCMessage *reply;
            result =
                channel_receive_message(session->stream.channel, &wire__reply__descriptor, &reply);
            if (result == 0)
                result = take_reply(session, (const Wire__Reply *)reply, prompt);
        }
        if (result == -EAGAIN)
            break;
        if (result < 0)
            session_fail(session, result, "%s", channel_strerror(result));
        any = true;
    }
    return any;
}
