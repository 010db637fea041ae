#include "preload/opencl/engine/reconnect.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/list.h"
#include "common/log.h"
#include "common/macros.h"
#include "preload/opencl/engine/blame.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/replay.h"
#include "preload/opencl/engine/settle.h"
#include "preload/opencl/link/remote_program.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

/* Work that ends every worker must end the program's wait too. A crash counts for several. */
#define MOST_LOSSES 12
#define LOSSES_IN_A_CRASH 5

/* Nothing is in flight on any server by now. */
static void give_up(struct context *context, const char *text)
{
    struct journal *journal = &context->journal;
    log_warn("%s", text);
    context->devices.is_lost = true;
    context->flight.launched_ns = 0; /* or reads would pass it, and find an outdated store */
    context->devices.complain(context, text);
    list_for_each (struct job, job, &journal->in_flight, link)
        context_end_job(job, ERROR_SERVER_LOST, NULL);
    journal_land(journal);
    journal_clear(journal);
}

/* Closes the server. Returns false, with the cause, if what it had cannot be brought back. */
static bool leave(struct context *context, struct error *cause)
{
    struct flight *flight = &context->flight;
    struct server *server = TAKE(flight->server);
    const struct session *session = server->lane.session;
    bool is_lost = !server_works(server);
    error_format(cause, "lost server %s: %s", session->address,
                 is_lost ? session->cause.message : "out of memory");
    flight->losses += is_lost && session->crash.happened ? LOSSES_IN_A_CRASH : 1;
    bool may_recover = engine.outage_seconds > 0 && !context->journal.has_gap &&
                       !context->devices.cannot_replay && flight->losses < MOST_LOSSES &&
                       !(is_lost && blame_has_suspect(&context->journal, server));
    server_close(server);
    history_count_failover();
    context->devices.has_met_drain = false;
    return may_recover;
}

static struct server *find_server(struct context *context, uint64_t deadline_ns)
{
    for (int index;
         (index = pool_insist(engine.pool, context->devices.description, deadline_ns)) >= 0;) {
        struct server *server = server_if_ready(&context->servers, (size_t)index);
        if (server &&
            description_hash(server->lane.session->welcome) == context->devices.description)
            return server;
        server_close(&context->servers.on[index]);
        if (clock_now_ns() >= deadline_ns)
            break;
    }
    return NULL;
}

/* Returns false, with the cause, if the server is there but the replay failed. */
static bool restore(struct context *context, struct error *cause)
{
    struct server *server = context->flight.server;
    if (journal_is_empty(&context->journal))
        return true;
    struct replay replay = {context, &context->journal, &server->executor};
    cl_int status = replay_done(&replay);
    free(lane_take_output(&server->lane, &(size_t){0}));
    if (status == CL_SUCCESS) {
        replay_in_flight(&replay);
        list_for_each (struct job, job, &context->journal.in_flight, link) {
            if (job->was_sent && !job->receipt.sequence)
                status = CL_OUT_OF_RESOURCES;
        }
    }
    if (status == CL_SUCCESS || !server_works(server))
        return true;

    server->executor.finish(&server->executor);
    struct error loss = *cause;
    error_format(cause, "%s; %s", loss.message,
                 status == CL_INVALID_VALUE ? "its work came out otherwise when it was done again"
                                            : "its work could not be done again");
    server_close(TAKE(context->flight.server));
    return false;
}

void reconnect_anew(struct context *context)
{
    struct error cause;
    error_format(&cause, "no server has the program's devices");
    do {
        bool is_replaced = context->flight.server;
        if (is_replaced && !leave(context, &cause))
            break;
        if (is_replaced)
            log_info("%s; waiting up to %g s for it or its like", cause.message,
                     engine.outage_seconds);

        /* A connection that is begun at the very end of the outage needs time too. */
        uint64_t outage_ns = (uint64_t)(engine.outage_seconds * (double)NS_PER_S);
        context->flight.server = find_server(
            context, clock_now_ns() + outage_ns + MIN(outage_ns, pool_timeout_ns(engine.pool)));
        if (!context->flight.server || !restore(context, &cause))
            break;
        if (server_works(context->flight.server))
            return;
    } while (true);
    give_up(context, cause.message);
}

bool reconnect(struct context *context)
{
    if (!context->devices.is_lost &&
        (!context->flight.server || !server_works(context->flight.server)))
        reconnect_anew(context);
    return !context->devices.is_lost;
}

bool reconnect_watch(struct context *context)
{
    struct server *server = context->flight.server;
    if (!server)
        return false;
    /* What can be replayed waits until the program needs it. */
    if (!server_works(server) &&
        (context->journal.has_gap || context->devices.cannot_replay || engine.outage_seconds == 0))
        reconnect_anew(context);
    else if (server->lane.session->state == SESSION_DRAINING && context->journal.has_gap &&
             !context->devices.has_met_drain) {
        context->devices.has_met_drain = true;
        settle(context, SETTLE_CHECKPOINT);
    }
    return context->flight.server && server_works(context->flight.server);
}

static struct remote_program *build_on_present(struct build *build)
{
    for (size_t index = 0; index < pool_size(engine.pool); index++) {
        struct remote_program *program = build_program_on(build, index, &(enum reason){0});
        if (program && !session_is_lost(program->session))
            return program;
        remote_program_release(program);
    }

    return NULL;
}

/* The answer stays, but what else is asked of a lost server's program gets none. */
static struct remote_program *await_build(struct build *build)
{
    struct remote_program *program = build_on_present(build);
    if (program && !remote_program_await(program) && session_is_lost(program->session))
        remote_program_release(TAKE(program));
    return program;
}

struct remote_program *reconnect_build(struct context *context, struct build *build)
{
    struct remote_program *program = await_build(build);
    for (uint64_t tried = 0; !program;) {
        context_take_turn(context);
        uint64_t server = reconnect(context) ? context->flight.server->id : tried;
        context_end_turn(context);
        if (server == tried)
            break;
        tried = server;
        program = await_build(build);
        if (program)
            context->flight.losses = 0;
    }
    return program;
}
