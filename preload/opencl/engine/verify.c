#include "preload/opencl/engine/verify.h"

#include "preload/opencl/engine/blame.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/direct.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/place/piece.h"
#include "preload/opencl/place/translate.h"
#include "preload/opencl/place/upload.h"
#include "preload/opencl/state/coherence.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

/* What the server made of one of a launch's outputs. */
struct output {
    struct memory *root; /* counted */
    struct range range;
    char *bytes;
};

struct outputs {
    struct output *items;
    size_t count;
};

static struct server *find_server(struct context *context)
{
    for (struct server *lost; (lost = servers_find_departing(&context->servers, NULL));)
        server_close(lost);
    pool_wait(engine.pool);
    struct server *server = NULL;
    for (size_t index = 0; !server && index < pool_size(engine.pool); index++)
        server = server_if_ready(&context->servers, index);
    return server;
}

static bool fetch(struct outputs *outputs, const struct use *use)
{
    for (size_t i = 0; i < outputs->count; i++) {
        if (outputs->items[i].root == use->memory->root &&
            range_overlaps(outputs->items[i].range, use->range) &&
            range_size(outputs->items[i].range) == range_size(use->range))
            return true;
    }
    struct output *output = &outputs->items[outputs->count++];
    *output = (struct output){object_retain(use->memory->root), use->range,
                              malloc(range_size(use->range))};
    for (struct range rest = use->range, piece; piece_next(output->root, &rest, &piece);) {
        if (!output->bytes ||
            piece_move_remote(output->root, piece, output->bytes + (piece.start - use->range.start),
                              TO_HOST, NULL))
            return false;
    }
    return true;
}

/* Returns why it could not run there, if so. */
static enum reason run_there(struct context *context, struct job *job, struct outputs *outputs)
{
    struct server *server = find_server(context);
    if (!server)
        return reason_from_scheduler(SCHEDULER_REASON_NO_SERVER);
    local_queues_finish(context, ALL_QUEUES);
    /* Bytes that were never written must be the same on both sides too. */
    for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
        const struct coherence *coherence = &use->memory->root->coherence;
        if (!coherence->all_defined &&
            range_set_bytes(&coherence->defined, use->range) < range_size(use->range))
            coherence_local_write(use->memory->root, use->range);
    }
    enum reason reason =
        upload_review(context->store, job) ? translate_prepare(server, job) : REASON_NO_MEMORY;
    if (reason)
        return reason;

    bool is_sent = translate_send(server, job) == CL_SUCCESS;
    for (struct use *use = job->uses; use < job->uses + job->use_count; use++) {
        use->writes |= use->is_input; /* which a cast allows */
        is_sent = is_sent && (!use->writes || fetch(outputs, use));
    }
    bool has_run = server->executor.finish(&server->executor) == CL_SUCCESS && is_sent;
    free(lane_take_output(&server->lane, &(size_t){0}));
    if (has_run)
        return REASON_VERIFIED;
    if (server_works(server)) {
        server_close(server);
        return REASON_LAUNCH_REFUSED;
    }
    if (server->lane.session->crash.happened)
        blame_misfit(job->kernel->history, REASON_CRASHED);
    return server->lane.session->crash.happened ? REASON_CRASHED : REASON_FAILOVER;
}

static void compare(struct context *context, const struct outputs *outputs, struct history *history)
{
    struct difference difference = {.launches = 1};
    local_queues_finish(context, ALL_QUEUES);
    for (const struct output *output = outputs->items; output < outputs->items + outputs->count;
         output++) {
        AUTO_FREE char *here = piece_allocate(output->root, output->range);
        for (struct range rest = output->range, piece; piece_next(output->root, &rest, &piece);) {
            if (!here || context->store->move(context->store, output->root, piece, here, TO_HOST) !=
                             CL_SUCCESS)
                return;
            difference_find(&difference, here, output->bytes + (piece.start - output->range.start),
                            range_size(piece));
        }
    }
    difference.differing_launches = difference.differing_bytes > 0;
    history_add_difference(history, &difference);
}

void verify_run(struct context *context, struct job *job)
{
    struct history *history = job->kernel ? job->kernel->history : NULL;
    struct outputs outputs = {calloc(job->use_count + 1, sizeof *outputs.items), 0};
    enum reason reason = !history || !outputs.items ? REASON_NO_MEMORY : blame_ban(history);
    if (!reason)
        reason = run_there(context, job, &outputs);
    direct_prepare(context, job);
    direct_run_held(job, reason);
    local_queues_flush(context);
    if (reason == REASON_VERIFIED)
        compare(context, &outputs, history);
    for (size_t i = 0; i < outputs.count; i++) {
        object_release(outputs.items[i].root);
        free(outputs.items[i].bytes);
    }
    free(outputs.items);
}
