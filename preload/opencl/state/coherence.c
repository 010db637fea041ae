#include "preload/opencl/state/coherence.h"

#include <errno.h>
#include <stdlib.h>

#include "common/hash.h"
#include "common/macros.h"
#include "preload/opencl/state/job.h"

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
    range_set_free(&coherence->blank);
    range_set_free(&coherence->doubted_here);
    range_set_free(&coherence->doubted_there);
    free(coherence->hashes.items);
    range_set_free(&coherence->spoilage.ranges);
    range_set_free(&coherence->unstored);
    descriptor_close(&coherence->unstored_file);
}

static void define(struct coherence *coherence, struct range range)
{
    if (!coherence->all_defined)
        coherence->all_defined =
            range_set_add(&coherence->defined, range) < 0 || coherence->defined.count > MOST_RANGES;
}

static struct range hull(const struct range_set *set)
{
    return (struct range){set->ranges[0].start, set->ranges[set->count - 1].end};
}

/* Only while nothing is dirty, as the local copy of a gap must be current. */
static void add_stale(struct coherence *coherence, struct range range)
{
    struct range_set *stale = &coherence->stale;
    if (range_set_add(stale, range) == 0 && stale->count <= MOST_RANGES)
        return;
    if (stale->count)
        range =
            (struct range){MIN(range.start, hull(stale).start), MAX(range.end, hull(stale).end)};
    /* This cannot fail, as coherence_reset_server() left room for one range. */
    range_set_clear(stale);
    range_set_add(stale, range);
}

/* Where that cannot be kept track of, whatever is here goes up in place of the zeros. */
static void remove_blank(struct coherence *coherence, struct range range)
{
    struct range_set *blank = &coherence->blank;
    if (blank->count && (range_set_remove(blank, range) < 0 || blank->count > MOST_RANGES)) {
        add_stale(coherence, hull(blank));
        range_set_clear(blank);
    }
}

void coherence_checkpointed(struct coherence *coherence)
{
    for (size_t i = 0; i < coherence->dirty.count; i++)
        remove_blank(coherence, coherence->dirty.ranges[i]);
    range_set_clear(&coherence->dirty);
    range_set_clear(&coherence->known);
    range_set_clear(&coherence->doubted_there);
    coherence->is_chosen = false;
    if (coherence->stale.count > MOST_RANGES)
        add_stale(coherence, hull(&coherence->stale));
}

int coherence_rewind(struct memory *root)
{
    struct coherence *coherence = &root->coherence;
    range_set_clear(&coherence->dirty);
    range_set_clear(&coherence->known);
    range_set_clear(&coherence->doubted_there);
    coherence->all_defined = false;
    int result = range_set_add(&coherence->defined, memory_range(root));
    for (size_t i = 0; i < coherence->blank.count && result == 0; i++)
        result = range_set_remove(&coherence->defined, coherence->blank.ranges[i]);
    return result;
}

void coherence_local_write(struct memory *root, struct range range)
{
    define(&root->coherence, range);
    root->coherence.fingerprint = 0;
    if (root->remote.name)
        add_stale(&root->coherence, range);
    remove_blank(&root->coherence, range);
}

void coherence_local_input(struct memory *root, struct range range)
{
    struct coherence *coherence = &root->coherence;
    define(coherence, range);
    if (root->remote.name && (range_set_overlaps(&coherence->blank, range) ||
                              range_set_add(&coherence->doubted_here, range) < 0))
        coherence_local_write(root, range);
}

void coherence_server_holds(struct memory *root, struct range piece, const void *bytes)
{
    struct range_hashes *hashes = &root->coherence.hashes;
    if (root->shape.flags & CL_MEM_READ_ONLY && !shape_is_image(&root->shape))
        range_hashes_add(hashes, (struct range_hash){piece, hash_64(bytes, range_size(piece))});
    else
        range_hashes_forget(hashes, piece);
}

int coherence_reset_server(struct memory *root)
{
    struct coherence *coherence = &root->coherence;
    range_set_clear(&coherence->doubted_here);
    range_set_clear(&coherence->blank);
    coherence->hashes.count = 0;
    if (coherence->all_defined)
        return range_set_add(&coherence->stale, memory_range(root));
    int result = range_set_add(&coherence->blank, memory_range(root));
    for (size_t i = 0; i < coherence->defined.count && result == 0; i++)
        result = range_set_remove(&coherence->blank, coherence->defined.ranges[i]);
    return result < 0 ? result : range_set_copy(&coherence->stale, &coherence->defined);
}

size_t coherence_upload_size(const struct memory *root, struct range range,
                             const struct server *server)
{
    const struct coherence *coherence = &root->coherence;
    bool may_have_changed = memory_is_lent(root) && !coherence->is_named;
    if (root->remote.name && root->remote.server == server && !may_have_changed)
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
        if (use->is_input && range_set_add(&coherence->doubted_there, use->range) < 0)
            return -ENOMEM;
        if (use->writes) {
            define(coherence, use->range);
            range_hashes_forget(&coherence->hashes, use->range);
        }
        if (use->writes && (range_set_add(&coherence->dirty, use->range) < 0 ||
                            range_set_remove(&coherence->stale, use->range) < 0 ||
                            range_set_remove(&coherence->known, use->range) < 0 ||
                            range_set_remove(&coherence->doubted_there, use->range) < 0))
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

bool coherence_is_dirty(const struct memory *root, struct range range)
{
    return range_set_bytes(&root->coherence.dirty, range) == range_size(range);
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
