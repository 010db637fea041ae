#include "preload/opencl/router/coherence.h"

#include "preload/opencl/router/job.h"

#include <errno.h>

/* Each range costs a local read and a message to upload, so beyond this many the gaps go up too. */
#define MOST_RANGES 256

void coherence_init(struct coherence *coherence, bool has_contents)
{
    *coherence = (struct coherence){.all_defined = has_contents};
    list_init(&coherence->named);
}

void coherence_free(struct coherence *coherence)
{
    range_set_free(&coherence->defined);
    range_set_free(&coherence->stale);
    range_set_free(&coherence->dirty);
    range_set_free(&coherence->known);
}

static void define(struct coherence *coherence, struct range range)
{
    if (!coherence->all_defined)
        coherence->all_defined =
            range_set_add(&coherence->defined, range) < 0 || coherence->defined.count > MOST_RANGES;
}

/* Only while nothing is dirty, as the local copy of a gap must be current. */
static void close_stale_gaps(struct range_set *stale)
{
    if (stale->count <= MOST_RANGES)
        return;
    /* It replaces many ranges with one, so it cannot fail. */
    range_set_add(stale,
                  (struct range){stale->ranges[0].start, stale->ranges[stale->count - 1].end});
}

void coherence_checkpointed(struct coherence *coherence)
{
    range_set_clear(&coherence->dirty);
    range_set_clear(&coherence->known);
    close_stale_gaps(&coherence->stale);
}

void coherence_local_write(struct memory *root, struct range range)
{
    struct coherence *coherence = &root->coherence;
    define(coherence, range);
    if (root->twin.handle && range_set_add(&coherence->stale, range) < 0) {
        /* This cannot fail, as coherence_reset_twin() left room for one range. */
        range_set_clear(&coherence->stale);
        range_set_add(&coherence->stale, memory_range(root));
    }
    close_stale_gaps(&coherence->stale);
}

int coherence_reset_twin(struct memory *root)
{
    struct coherence *coherence = &root->coherence;
    if (coherence->all_defined)
        return range_set_add(&coherence->stale, memory_range(root));
    return range_set_copy(&coherence->stale, &coherence->defined);
}

size_t coherence_upload_size(const struct memory *root, struct range range,
                             const struct mirror *mirror)
{
    const struct coherence *coherence = &root->coherence;
    bool may_have_changed = memory_is_lent(root) && list_empty(&coherence->named);
    if (root->twin.handle && root->twin.mirror == mirror && !may_have_changed)
        return range_set_bytes(&coherence->stale, range);
    return coherence->all_defined ? range_size(range) : range_set_bytes(&coherence->defined, range);
}

bool coherence_is_linear(const struct job *job)
{
    return job_moves_host_data(job) && job->uses[0].exact &&
           box_span(&job->host) == box_bytes(&job->host);
}

int coherence_remote_job(const struct job *job)
{
    for (size_t i = 0; i < job->use_count; i++) {
        const struct use *use = &job->uses[i];
        struct coherence *coherence = &use->memory->root->coherence;
        if (use->writes)
            define(coherence, use->range);
        if (use->writes && (range_set_add(&coherence->dirty, use->range) < 0 ||
                            range_set_remove(&coherence->stale, use->range) < 0 ||
                            range_set_remove(&coherence->known, use->range) < 0))
            return -ENOMEM;
        if (coherence_is_linear(job) && range_set_add(&coherence->known, use->range) < 0)
            return -ENOMEM;
    }
    return 0;
}

void coherence_deliver(const struct job *job)
{
    struct range_set *known = &job->uses[0].memory->root->coherence.known;
    if (coherence_is_linear(job) && range_set_remove(known, job->uses[0].range) < 0)
        range_set_clear(known);
}

size_t coherence_download_size(const struct memory *root)
{
    const struct coherence *coherence = &root->coherence;
    size_t bytes = 0;
    for (size_t i = 0; i < coherence->dirty.count; i++) {
        struct range range = coherence->dirty.ranges[i];
        bytes += range_size(range) - range_set_bytes(&coherence->known, range);
    }
    return bytes;
}
