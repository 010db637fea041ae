#include "preload/opencl/engine/contradiction.h"

#include "common/list.h"
#include "common/log.h"
#include "preload/opencl/engine/failure.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/place/piece.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

/* During a replay, a root's `known` ranges are those that are sure to be as they were on the
 * server.
 */

struct contradiction contradiction_begin(struct context *context, struct journal *journal)
{
    list_for_each (struct memory, root, &journal->roots, coherence.named) {
        range_set_clear(&root->coherence.known);
        root->coherence.is_computed = root->coherence.is_suspect = false;
    }
    return (struct contradiction){journal, context->store,
                                  .drivers_differ = context->flight.server->traits.driver !=
                                                    context->local->traits.driver};
}

static void check_read(struct contradiction *contradiction, const struct job *read)
{
    const struct use *use = read->uses;
    struct memory *root = use->memory->root;
    bool agrees = read->receipt.digest == read->digest;
    bool is_restored =
        !agrees && read->result && !shape_is_image(&root->shape) &&
        piece_store(contradiction->store, root, use->range, read->result) == CL_SUCCESS;
    if (use->exact && (agrees || is_restored))
        range_set_add(&root->coherence.known, use->range);
    if (agrees)
        return;
    if (!contradiction->may_round)
        contradiction->is_found = root->coherence.is_suspect = true;
    if (history_count_contradiction() == 1)
        log_warn("work replayed after a failover gave other results than the program had already "
                 "read from the server: %s",
                 contradiction->may_round
                     ? "the two devices may round differently"
                     : "a kernel is not deterministic, so its other results now give errors");
}

void contradiction_follow(struct contradiction *contradiction, const struct job *job)
{
    if (job->has_digest)
        check_read(contradiction, job);
    contradiction->may_round |=
        contradiction->drivers_differ && job->kernel && job->kernel->habits & HABITS_FLOATING_POINT;
    bool is_given = command_is_write(&job->command) || command_is_fill(&job->command);
    for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
        struct coherence *coherence = &use->memory->root->coherence;
        if (!use->writes)
            continue;
        coherence->is_computed |= !is_given;
        if (is_given && use->exact)
            range_set_add(&coherence->known, use->range);
        else if (!is_given && range_set_remove(&coherence->known, use->range) < 0)
            range_set_clear(&coherence->known);
    }
}

/* What came of a suspect is one too, and so is what was computed for one. Returns whether that is
 * news. */
static bool spread_through(const struct job *job)
{
    bool reads = false, writes = false, has_spread = false;
    for (const struct use *use = job->uses; use < job->uses + job->use_count; use++)
        *(use->writes ? &writes : &reads) |= use->memory->root->coherence.is_suspect;
    for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
        struct coherence *coherence = &use->memory->root->coherence;
        if (!coherence->is_suspect &&
            (use->writes ? reads || writes : writes && coherence->is_computed))
            has_spread = coherence->is_suspect = true;
    }
    return has_spread;
}

static void lose_unknown(struct memory *root, struct range rest)
{
    size_t start = rest.start;
    for (struct range known; range_set_next(&root->coherence.known, &rest, &known);
         start = known.end) {
        if (start < known.start)
            failure_lose(root, (struct range){start, known.start}, CL_OUT_OF_RESOURCES);
    }
    if (start < rest.end)
        failure_lose(root, (struct range){start, rest.end}, CL_OUT_OF_RESOURCES);
}

void contradiction_settle(struct contradiction *contradiction)
{
    struct journal *journal = contradiction->journal;
    if (!contradiction->is_found)
        return;
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        list_for_each (struct job, job, &journal->done, link)
            has_spread |= spread_through(job);
    }
    list_for_each (struct job, job, &journal->done, link) {
        for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
            if ((use->writes || job->has_digest) && use->memory->root->coherence.is_suspect)
                lose_unknown(use->memory->root, use->range);
        }
    }
}
