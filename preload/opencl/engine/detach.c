#include "preload/opencl/engine/detach.h"

#include <stdlib.h>
#include <string.h>

#include "common/list.h"
#include "common/macros.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/objects.h"
#include "preload/opencl/engine/settle.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/place/piece.h"
#include "preload/opencl/state/job.h"

/* Fetching less than this, or than this share of what stand-ins would hold, is as cheap as they
 * are. */
#define LEAST_SPARED_BYTES (128 * KIB)
#define KEPT_BYTES_PER_SPARED 16

static void destroy(struct object *object)
{
    struct context *context = memory_finish((struct memory *)object);
    local_driver.clReleaseMemObject(object->handle);
    object_release(context);
    free(object);
}

static const struct object_class stand_in_class = {OBJECT_MEMORY, .destroy = destroy};

/* Returns the object's stand-in, which it keeps a reference to, or NULL. */
static struct memory *find_stand_in(struct memory *memory)
{
    if (memory->stand_in)
        return memory->stand_in;
    struct memory *parent = memory->parent ? find_stand_in(memory->parent) : NULL;
    AUTO_FREE struct memory *stand_in =
        parent || !memory->parent ? calloc(1, sizeof *stand_in) : NULL;
    cl_mem handle = stand_in ? local_create_like(memory->context->local, memory,
                                                 parent ? parent->object.handle : NULL)
                             : NULL;
    if (!handle)
        return NULL;

    memory_init(stand_in, memory->context, parent, true);
    stand_in->root->readers--;
    stand_in->shape = memory->shape;
    stand_in->shape.flags &= SHAPE_KERNEL_ACCESS;
    stand_in->shape.root = &stand_in->root->shape;
    stand_in->view_row_pitch = memory->view_row_pitch;
    object_register(&stand_in->object, &stand_in_class, handle);
    return memory->stand_in = TAKE(stand_in);
}

static bool copy_range(struct store *store, struct memory *root, struct range range)
{
    AUTO_FREE void *bytes = range_size(range) ? piece_allocate(root, range) : NULL;
    for (struct range rest = range, piece; piece_next(root, &rest, &piece);) {
        if (!bytes || store->move(store, root, piece, bytes, TO_HOST) != CL_SUCCESS ||
            store->move(store, root->stand_in, piece, bytes, FROM_HOST) != CL_SUCCESS)
            return false;
    }
    return true;
}

static bool copy_checkpoint(struct store *store, struct memory *root)
{
    const struct range_set *blank = &root->coherence.blank;
    size_t start = 0;
    for (size_t i = 0; i < blank->count; start = blank->ranges[i++].end) {
        if (!copy_range(store, root, (struct range){start, blank->ranges[i].start}))
            return false;
    }
    return copy_range(store, root, (struct range){start, root->shape.size}) &&
           range_set_copy(&root->stand_in->coherence.blank, blank) == 0;
}

static bool make_stand_ins(struct context *context)
{
    struct journal *journal = &context->journal;
    list_for_each (struct job, job, &journal->done, link) {
        for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
            if (use->memory->root->coherence.is_chosen && !find_stand_in(use->memory))
                return false;
        }
    }
    list_for_each (struct memory, root, &journal->roots, coherence.named) {
        if (root->coherence.is_chosen &&
            !(find_stand_in(root) && copy_checkpoint(context->store, root)))
            return false;
    }
    return true;
}

static void point_at_stand_in(struct job *job, struct use *use)
{
    /* Counted down, to stay clear of the kernels' own. */
    static _Atomic uint64_t serial = UINT64_MAX;
    struct memory *stand_in = use->memory->stand_in;
    cl_mem handle = stand_in->object.handle;
    if (job->kernel) {
        struct argument *argument = &job->arguments[use->argument];
        object_release(argument->object);
        argument->object = object_retain(stand_in);
        memcpy(argument->value, &handle, sizeof handle);
        argument->serial = serial--;
    } else if (command_is_transfer(&job->command)) {
        (use->writes ? &job->command.transfer.to : &job->command.transfer.from)->memory = handle;
    }
    use->memory = object_retain(stand_in);
}

/* The objects that have stand-ins, each with a reference. */
struct originals {
    struct memory **items;
    size_t count;
};

static bool list_originals(const struct journal *journal, struct originals *originals)
{
    size_t count = 0;
    list_for_each (struct job, job, &journal->done, link)
        count += job->use_count;
    if (!(originals->items = calloc(count + 1, sizeof *originals->items)))
        return false;
    list_for_each (struct job, job, &journal->done, link) {
        for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
            if (use->memory->root->coherence.is_chosen)
                originals->items[originals->count++] = object_retain(use->memory);
        }
    }
    return true;
}

static void release_originals(struct originals *originals)
{
    for (size_t i = 0; i < originals->count; i++) {
        for (struct memory *memory = originals->items[i]; memory; memory = memory->parent)
            object_release(TAKE(memory->stand_in));
        object_release(originals->items[i]);
    }
    free(originals->items);
}

static void hand_over(struct journal *journal)
{
    list_for_each (struct job, job, &journal->done, link) {
        for (struct use *use = job->uses; use < job->uses + job->use_count; use++) {
            struct memory *original = use->memory;
            if (!original->root->coherence.is_chosen)
                continue;
            point_at_stand_in(job, use);
            object_release(original);
        }
    }
    list_for_each (struct memory, root, &journal->roots, coherence.named) {
        if (!root->coherence.is_chosen)
            continue;
        journal_name(journal, root->stand_in);
        journal_unname(journal, root);
    }
}

/* A plain read of bytes that the server has left alone finds them in the checkpoint. */
static bool needs_home(const struct use *use)
{
    const struct memory *root = use->memory->root;
    return journal_names(root) &&
           (use->writes || use->is_input || coherence_has_changed(&root->coherence, use->range));
}

/* Chooses the job's roots, and returns whether leaving the others is worth their stand-ins. */
static bool choose(struct journal *journal, const struct job *job)
{
    list_for_each (struct memory, root, &journal->roots, coherence.named)
        root->coherence.is_chosen = false;
    struct journal_debt debt = journal_debt(journal);
    size_t spared = debt.download, kept = 0;
    for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
        struct memory *root = use->memory->root;
        if (!needs_home(use) || root->coherence.is_chosen)
            continue;
        if (root->local_only)
            return false;
        root->coherence.is_chosen = true;
        spared -= MIN(spared, coherence_download_size(root));
        kept += root->shape.size;
    }
    /* The command shows a part of one outcome, and a replay must not give the rest of another. */
    return !journal->varies && !journal->lends_memory &&
           spared >= MAX(LEAST_SPARED_BYTES, kept / KEPT_BYTES_PER_SPARED) &&
           !journal_is_full(journal, debt.retained + kept);
}

static bool detach(struct context *context, const struct job *job)
{
    struct journal *journal = &context->journal;
    if (!choose(journal, job))
        return false;
    if (!list_empty(&journal->in_flight))
        settle(context, SETTLE_RESULTS);
    if (journal_is_empty(journal))
        return true;

    struct originals originals = {0};
    bool is_ready =
        choose(journal, job) && list_originals(journal, &originals) && make_stand_ins(context);
    bool is_home = is_ready && settle_chosen(context);
    if (is_home)
        hand_over(journal);
    release_originals(&originals);
    return is_ready;
}

void detach_for(struct context *context, const struct job *job)
{
    bool is_needed = false;
    for (size_t i = 0; i < job->use_count; i++)
        is_needed |= needs_home(&job->uses[i]);
    if (is_needed && !detach(context, job))
        settle(context, SETTLE_CHECKPOINT);
}
