#include "preload/opencl/router/journal.h"

#include "preload/opencl/router/job.h"

#include <errno.h>
#include <sys/mman.h>

/* Small jobs would take long to reach the bound in bytes, and the roots are walked at every wait.
 */
#define MOST_JOBS 20000
#define MOST_ROOTS 1024

#define LARGEST_KEPT_RESULT (64 * KIB)
#define SMALLEST_SPARE (64 * KIB)
#define HUGE_PAGE (2 * MIB)

struct block {
    struct list link;
    size_t size;
    _Alignas(max_align_t) char bytes[];
};

void journal_init(struct journal *journal)
{
    *journal = (struct journal){0};
    list_init(&journal->done);
    list_init(&journal->in_flight);
    list_init(&journal->roots);
    list_init(&journal->spare_blocks);
}

void journal_drop_spares(struct journal *journal)
{
    list_for_each (struct block, block, &journal->spare_blocks, link)
        free(block);
    list_init(&journal->spare_blocks);
    journal->spare_bytes = 0;
}

void journal_free(struct journal *journal)
{
    journal_drop_spares(journal);
    range_set_free(&journal->host_in_flight);
    range_set_free(&journal->host_borrowed);
}

bool journal_names(const struct memory *root)
{
    return !list_empty(&root->coherence.named);
}

bool journal_names_any(const struct job *job)
{
    for (size_t i = 0; i < job->use_count; i++) {
        if (journal_names(job->uses[i].memory->root))
            return true;
    }
    return false;
}

static void prefer_huge_pages(struct block *block)
{
    size_t skipped = -(uintptr_t)block->bytes % HUGE_PAGE;
    if (block->size >= skipped + HUGE_PAGE)
        madvise(block->bytes + skipped, (block->size - skipped) / HUGE_PAGE * HUGE_PAGE,
                MADV_HUGEPAGE);
}

static struct block *take_block(struct journal *journal, size_t size)
{
    if (size >= SMALLEST_SPARE) {
        list_for_each (struct block, spare, &journal->spare_blocks, link) {
            if (spare->size == size) {
                list_remove(&spare->link);
                journal->spare_bytes -= size;
                return spare;
            }
        }
    }
    if (journal->bytes + journal->spare_bytes + size > router.journal_bytes)
        journal_drop_spares(journal);
    struct block *block = malloc(sizeof *block + size);
    if (block) {
        block->size = size;
        prefer_huge_pages(block);
    }
    return block;
}

int journal_copy_data(struct journal *journal, struct job *job)
{
    if (job->copy || !command_is_write(&job->command))
        return 0;
    job->copy = take_block(journal, box_bytes(&job->host));
    if (!job->copy)
        return -ENOMEM;
    job_move_host_data(job, job->copy->bytes);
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
    if (job->copy || !command_is_write(&job->command))
        return 0;
    journal->borrowed_bytes += box_bytes(&job->host);
    return range_set_add(&journal->host_borrowed, job_host_range(job));
}

int journal_copy_borrowed(struct journal *journal)
{
    if (journal->borrowed_bytes == 0)
        return 0;
    if (journal->bytes > router.journal_bytes)
        return -ENOMEM;
    list_for_each (struct job, job, &journal->in_flight, link) {
        if (journal_copy_data(journal, job) < 0)
            return -ENOMEM;
    }
    range_set_clear(&journal->host_borrowed);
    journal->borrowed_bytes = 0;
    return 0;
}

void journal_append(struct journal *journal, struct job *job)
{
    for (size_t i = 0; i < job->use_count; i++) {
        struct memory *root = job->uses[i].memory->root;
        if (!journal_names(root)) {
            list_append(&journal->roots, &root->coherence.named);
            journal->root_count++;
            journal->lends_memory |= memory_is_lent(root);
        }
    }
    journal->varies |= job_outcome_varies(job);
    journal->shows_variation |= journal->varies && job->has_digest;
    size_t bytes = job->size + (command_is_write(&job->command) ? box_bytes(&job->host) : 0);
    journal->bytes += bytes;
    journal->in_flight_bytes += bytes;
    journal->job_count++;
    job_set_placed(job);
    list_remove(&job->link);
    list_append(&journal->in_flight, &job->link);
}

void journal_land(struct journal *journal)
{
    list_splice(&journal->done, &journal->in_flight);
    range_set_clear(&journal->host_in_flight);
    range_set_clear(&journal->host_borrowed);
    journal->in_flight_bytes = journal->borrowed_bytes = 0;
}

void journal_free_job(struct journal *journal, struct job *job)
{
    struct block *block = job->copy;
    if (block && block->size >= SMALLEST_SPARE &&
        journal->spare_bytes + block->size <= router.journal_bytes) {
        list_append(&journal->spare_blocks, &block->link);
        journal->spare_bytes += block->size;
    } else {
        free(block);
    }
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
    return !journal_is_empty(journal) &&
           (journal->bytes - journal->borrowed_bytes + more > router.journal_bytes ||
            journal->job_count >= MOST_JOBS || journal->root_count >= MOST_ROOTS ||
            journal->replay_seconds > router.journal_seconds);
}

void journal_clear(struct journal *journal)
{
    list_for_each (struct memory, root, &journal->roots, coherence.named) {
        coherence_checkpointed(&root->coherence);
        list_remove(&root->coherence.named);
    }
    journal->root_count = journal->job_count = journal->bytes = 0;
    journal->replay_seconds = 0;
    journal->lends_memory = journal->varies = journal->shows_variation = false;
    list_for_each (struct job, job, &journal->done, link)
        journal_free_job(journal, job);
}
