#include "preload/opencl/state/journal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "preload/opencl/state/job.h"

#define LARGEST_KEPT_RESULT (64 * KIB)
#define SMALLEST_SPILLED (256 * KIB)

void journal_init(struct journal *journal, struct journal_bounds bounds)
{
    *journal = (struct journal){.bounds = bounds};
    list_init(&journal->done);
    list_init(&journal->in_flight);
    list_init(&journal->roots);
    list_init(&journal->released);
    list_init(&journal->discarded);
    list_init(&journal->blocks.spares);
}

void journal_free(struct journal *journal)
{
    block_pool_empty(&journal->blocks);
    range_set_free(&journal->host_in_flight);
    range_set_free(&journal->host_borrowed);
}

bool journal_names(const struct memory *root)
{
    return root->coherence.is_named;
}

bool journal_names_any(const struct job *job)
{
    for (size_t i = 0; i < job->use_count; i++) {
        if (journal_names(job->uses[i].memory->root))
            return true;
    }
    return false;
}

static size_t bytes_in_memory(const struct journal *journal)
{
    return journal->bytes - MIN(journal->bytes, journal->borrowed_bytes + journal->spilled_bytes) +
           journal->released_bytes;
}

static bool is_for_spilling(const struct journal *journal, size_t size)
{
    return journal->bounds.spill && size >= SMALLEST_SPILLED &&
           bytes_in_memory(journal) + size > journal->bounds.bytes / 2;
}

int journal_copy_data(struct journal *journal, struct job *job)
{
    if (job->copy || !command_is_write(&job->command))
        return 0;
    size_t size = box_bytes(&job->host), bound = journal->bounds.bytes;
    if (!is_for_spilling(journal, size))
        job->copy = block_pool_take(&journal->blocks, size, bound - MIN(bound, journal->bytes));
    else if (journal->spilled_bytes + size <= journal->bounds.spilled_bytes)
        job->copy = journal->bounds.spill(size);
    if (!job->copy)
        return -ENOMEM;
    job_move_host_data(job, job->copy->bytes);
    journal->spilled_bytes += job->copy->is_spilled ? size : 0;
    block_rest(job->copy);
    return 0;
}

void journal_keep_result(struct journal *journal, struct job *job)
{
    size_t size = box_bytes(&job->host);
    if (size > LARGEST_KEPT_RESULT || !coherence_is_linear(job) || !(job->result = malloc(size)))
        return;
    memcpy(job->result, (const char *)job->command.transfer.host + job->host.offset, size);
    journal->bytes += size;
}

int journal_borrow_data(struct journal *journal, const struct job *job)
{
    if (job->copy || !command_is_write(&job->command) || journal->has_gap)
        return 0;
    journal->borrowed_bytes += box_bytes(&job->host);
    return range_set_add(&journal->host_borrowed, job_host_range(job));
}

int journal_copy_borrowed(struct journal *journal)
{
    if (journal->borrowed_bytes == 0)
        return 0;
    if (!journal->bounds.spill && journal->bytes > journal->bounds.bytes)
        return -ENOMEM;
    list_for_each (struct job, job, &journal->in_flight, link) {
        if (job->copy || !command_is_write(&job->command))
            continue;
        if (journal_copy_data(journal, job) < 0)
            return -ENOMEM;
        journal->borrowed_bytes -= box_bytes(&job->host);
    }
    range_set_clear(&journal->host_borrowed);
    journal->borrowed_bytes = 0;
    return 0;
}

void journal_name(struct journal *journal, struct memory *root)
{
    if (journal_names(root))
        return;
    object_retain(root);
    list_append(&journal->roots, &root->coherence.named);
    root->coherence.is_named = true;
    journal->root_count++;
    journal->lends_memory |= memory_is_lent(root);
}

void journal_unname(struct journal *journal, struct memory *root)
{
    coherence_checkpointed(&root->coherence);
    list_remove(&root->coherence.named);
    journal->root_count--;
    root->coherence.is_named = false;
    object_release(root);
}

void journal_set_aside(struct journal *journal, struct memory *root, size_t bytes)
{
    list_remove(&root->coherence.named);
    list_append(&journal->released, &root->coherence.named);
    journal->released_bytes += bytes;
}

static size_t bytes_of(const struct job *job)
{
    return job->size + (command_is_write(&job->command) ? box_bytes(&job->host) : 0);
}

void journal_append(struct journal *journal, struct job *job)
{
    for (size_t i = 0; i < job->use_count; i++) {
        journal_name(journal, job->uses[i].memory->root);
        job->uses[i].memory->root->coherence.last_user = job;
    }
    journal->varies |= job_outcome_varies(job);
    journal->shows_variation |= journal->varies && job->has_digest;
    size_t bytes = journal->has_gap && !job->copy ? job->size : bytes_of(job);
    journal->bytes += bytes;
    journal->in_flight_bytes += bytes;
    journal->job_count++;
    job_set_placed(job);
    list_remove(&job->link);
    list_append(&journal->in_flight, &job->link);
}

static void forget_done(struct journal *journal)
{
    list_for_each (struct job, job, &journal->done, link)
        journal_free_job(journal, job);
    list_for_each (struct memory, root, &journal->released, coherence.named)
        journal_unname(journal, root);
    journal->job_count = journal->bytes = journal->released_bytes = 0;
}

void journal_land(struct journal *journal)
{
    list_for_each (struct job, job, &journal->discarded, link)
        journal_free_job(journal, job);
    list_splice(&journal->done, &journal->in_flight);
    range_set_clear(&journal->host_in_flight);
    range_set_clear(&journal->host_borrowed);
    journal->in_flight_bytes = journal->borrowed_bytes = 0;
    if (journal->has_gap)
        forget_done(journal);
}

void journal_land_part(struct journal *journal, struct list *jobs)
{
    list_for_each (struct job, job, jobs, link)
        journal->in_flight_bytes -= MIN(journal->in_flight_bytes, bytes_of(job));
    list_splice(&journal->done, jobs);

    /* If that fails, the set only has too much. */
    struct range_set awaited = {0};
    int result = 0;
    list_for_each (struct job, job, &journal->in_flight, link) {
        if (command_is_read(&job->command) && result == 0)
            result = range_set_add(&awaited, job_host_range(job));
    }
    if (result == 0)
        range_set_copy(&journal->host_in_flight, &awaited);
    range_set_free(&awaited);
}

void journal_begin_gap(struct journal *journal)
{
    /* The program may have changed the memory that borrowed writes name. */
    list_for_each (struct memory, root, &journal->roots, coherence.named)
        range_set_clear(&root->coherence.known);
    range_set_clear(&journal->host_borrowed);
    journal->borrowed_bytes = 0;
    journal->has_gap = true;
}

void journal_free_job(struct journal *journal, struct job *job)
{
    if (job->copy && job->copy->is_spilled)
        journal->spilled_bytes -= job->copy->size;
    block_pool_give(&journal->blocks, job->copy, journal->bounds.bytes);
    list_remove(&job->link);
    job_free(job);
}

struct journal_debt journal_debt(const struct journal *journal)
{
    struct journal_debt debt = {0};
    list_for_each (struct memory, root, &journal->roots, coherence.named) {
        if (memory_is_wanted(root)) {
            debt.dirty += range_set_bytes(&root->coherence.dirty, memory_range(root));
            debt.doubted += range_set_bytes(&root->coherence.doubted_there, memory_range(root));
            debt.download += coherence_download_size(root);
        } else {
            debt.retained += root->shape.size;
        }
    }
    return debt;
}

bool journal_is_full(const struct journal *journal, size_t more)
{
    const struct journal_bounds *bounds = &journal->bounds;
    return journal->job_count > 0 &&
           (bytes_in_memory(journal) + more > bounds->bytes || journal->job_count >= bounds->jobs ||
            journal->root_count >= bounds->roots ||
            journal->replay_seconds > bounds->replay_seconds);
}

void journal_clear(struct journal *journal)
{
    list_for_each (struct memory, root, &journal->roots, coherence.named)
        journal_unname(journal, root);
    forget_done(journal);
    journal->replay_seconds = 0;
    journal->lends_memory = journal->varies = journal->shows_variation = journal->has_gap = false;
}

static bool touches_chosen(const struct job *job)
{
    for (size_t i = 0; i < job->use_count; i++) {
        if (job->uses[i].memory->root->coherence.is_chosen)
            return true;
    }
    return false;
}

/* Returns whether that is news. */
static bool choose_roots(const struct job *job)
{
    bool is_news = false;
    for (size_t i = 0; i < job->use_count; i++) {
        struct coherence *coherence = &job->uses[i].memory->root->coherence;
        is_news |= coherence->is_named && !coherence->is_chosen;
        coherence->is_chosen = coherence->is_named;
    }
    return is_news;
}

size_t journal_plan_split(struct journal *journal, const struct list *jobs)
{
    list_for_each (struct memory, root, &journal->roots, coherence.named)
        root->coherence.is_chosen = false;
    bool has_grown = false;
    list_for_each (struct job, job, jobs, link)
        has_grown |= choose_roots(job);

    size_t count = 0;
    while (TAKE(has_grown)) {
        count = 0;
        list_for_each (struct job, job, &journal->done, link) {
            if (!touches_chosen(job))
                continue;
            count++;
            has_grown |= choose_roots(job);
        }
    }
    list_for_each (struct job, job, &journal->in_flight, link) {
        if (touches_chosen(job))
            return SIZE_MAX;
    }
    return count;
}

void journal_split(struct journal *journal, struct journal *part)
{
    list_for_each (struct job, job, &journal->done, link) {
        if (!touches_chosen(job))
            continue;
        list_remove(&job->link);
        list_append(&part->done, &job->link);
        journal->job_count--;
        journal->bytes -= bytes_of(job);
    }
    list_for_each (struct memory, root, &journal->roots, coherence.named) {
        if (!root->coherence.is_chosen)
            continue;
        list_remove(&root->coherence.named);
        list_append(&part->roots, &root->coherence.named);
        journal->root_count--;
        part->root_count++;
    }
}
