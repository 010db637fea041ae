#include "preload/opencl/engine/checkpoint.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/array.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/list.h"
#include "common/log.h"
#include "common/macros.h"
#include "preload/opencl/engine/deadline.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/failure.h"
#include "preload/opencl/engine/settle.h"
#include "preload/opencl/place/piece.h"
#include "preload/opencl/place/spill.h"
#include "preload/opencl/place/unstored.h"
#include "preload/opencl/state/job.h"

/* The memory that staging may use however full the journal is. */
#define SMALLEST_WINDOW (16 * MIB)

/* The least that a sound server reads or hashes. */
#define SERVER_BYTES_PER_S 100e6

struct item {
    struct memory *root;
    struct range piece;
    const char *source; /* host memory that has the bytes already, or NULL */
};

/* A piece that kernels were only meant to read. The server's digest of it shows whether they did.
 */
struct check {
    struct item item;
    uint64_t digest;
};

/* Fetched bytes pass through the window. Where they do not all fit there, they go on into a file.
 */
struct staging {
    struct context *context;
    bool only_chosen;
    struct item *items;
    size_t count;
    size_t capacity;
    struct check *checks;
    size_t check_count;
    size_t check_capacity;
    size_t download;
    size_t largest;
    char *window;
    size_t window_size;
    int file;
};

static bool is_included(const struct staging *staging, const struct memory *root)
{
    return memory_is_wanted(root) && (!staging->only_chosen || root->coherence.is_chosen);
}

static int add_items(struct staging *staging, struct memory *root, struct range range,
                     const char *source)
{
    for (struct range piece; piece_next(root, &range, &piece);) {
        if (ARRAY_RESERVE(staging->items, staging->capacity, staging->count + 1) < 0)
            return -ENOMEM;
        staging->items[staging->count++] = (struct item){root, piece, source};
        if (source) {
            source += range_size(piece);
        } else {
            staging->download += range_size(piece);
            staging->largest = MAX(staging->largest, range_size(piece));
        }
    }
    return 0;
}

static int plan_downloads(struct staging *staging, struct memory *root)
{
    const struct coherence *coherence = &root->coherence;
    for (size_t i = 0; i < coherence->dirty.count; i++) {
        struct range rest = coherence->dirty.ranges[i], known;
        size_t start = rest.start;
        for (; range_set_next(&coherence->known, &rest, &known); start = known.end) {
            if (add_items(staging, root, (struct range){start, known.start}, NULL) < 0)
                return -ENOMEM;
        }
        if (add_items(staging, root, (struct range){start, rest.end}, NULL) < 0)
            return -ENOMEM;
    }
    return 0;
}

/* The newest write, or read in flight, that covers a known byte has its value. Uses up `known`. */
static int plan_known(struct staging *staging, const struct list *jobs)
{
    for (const struct list *link = jobs->previous; link != jobs; link = link->previous) {
        const struct job *job = CONTAINER_OF(link, struct job, link);
        bool delivered = command_is_read(&job->command) && !job->queue;
        if (delivered || !coherence_is_linear(job) ||
            !is_included(staging, job->uses[0].memory->root))
            continue;
        struct memory *root = job->uses[0].memory->root;
        const struct range whole = job->uses[0].range;
        const char *bytes = (const char *)job->command.transfer.host + job->host.offset;
        for (struct range rest = whole, part;
             range_set_next(&root->coherence.known, &rest, &part);) {
            if (range_set_overlaps(&root->coherence.dirty, part) &&
                add_items(staging, root, part, bytes + (part.start - whole.start)) < 0)
                return -ENOMEM;
        }
        if (range_set_remove(&root->coherence.known, whole) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int add_check(struct staging *staging, struct item item)
{
    if (ARRAY_RESERVE(staging->checks, staging->check_capacity, staging->check_count + 1) < 0)
        return -ENOMEM;
    staging->checks[staging->check_count++] = (struct check){.item = item};
    return 0;
}

/* Doubted bytes that are not dirty should be those of the local copy. */
static int plan_clean_checks(struct staging *staging, struct memory *root)
{
    const struct coherence *coherence = &root->coherence;
    struct range_set clean = {0};
    int result = range_set_copy(&clean, &coherence->doubted_there);
    for (size_t i = 0; i < coherence->dirty.count && result == 0; i++)
        result = range_set_remove(&clean, coherence->dirty.ranges[i]);
    for (size_t i = 0; i < clean.count && result == 0; i++) {
        struct range rest = clean.ranges[i], piece;
        while (result == 0 && piece_next(root, &rest, &piece))
            result = add_check(staging, (struct item){root, piece, NULL});
    }
    range_set_free(&clean);
    return result;
}

static int plan_checks(struct staging *staging, struct journal *journal)
{
    list_for_each (struct memory, root, &journal->roots, coherence.named) {
        if (root->coherence.doubted_there.count && is_included(staging, root) &&
            plan_clean_checks(staging, root) < 0)
            return -ENOMEM;
    }
    for (size_t i = 0; i < staging->count; i++) {
        struct item item = staging->items[i];
        if (item.source && range_set_overlaps(&item.root->coherence.doubted_there, item.piece) &&
            add_check(staging, item) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int plan(struct staging *staging, struct journal *journal)
{
    list_for_each (struct memory, root, &journal->roots, coherence.named) {
        if (is_included(staging, root) && plan_downloads(staging, root) < 0)
            return -ENOMEM;
    }
    if (plan_known(staging, &journal->in_flight) < 0 || plan_known(staging, &journal->done) < 0 ||
        plan_checks(staging, journal) < 0)
        return -ENOMEM;

    size_t used = journal->bytes + journal->blocks.spare_bytes;
    size_t room = engine.journal_bytes - MIN(used, engine.journal_bytes);
    room = MAX(room, MAX(SMALLEST_WINDOW, staging->largest));
    if (staging->download > room)
        staging->file = spill_open_file();
    staging->window_size = staging->file >= 0 ? room : staging->download;
    staging->window = malloc(staging->window_size + 1);
    return staging->window ? 0 : -ENOMEM;
}

static enum ending finish_window(struct staging *staging, size_t filled)
{
    enum ending ending = settle_await(staging->context, NULL);
    return ending == ENDING_DONE && staging->file >= 0 &&
                   file_write_all(staging->file, staging->window, filled) < 0
               ? ENDING_REFUSED
               : ending;
}

static enum ending fetch(struct staging *staging)
{
    enum ending ending;
    size_t filled = 0;
    bool sent = true;
    for (size_t i = 0; sent && i < staging->check_count; i++) {
        struct check *check = &staging->checks[i];
        sent = !piece_digest_remote(check->item.root, check->item.piece, &check->digest);
    }
    for (struct item *item = staging->items; sent && item < staging->items + staging->count;
         item++) {
        if (item->source)
            continue;
        if (filled + range_size(item->piece) > staging->window_size) {
            if ((ending = finish_window(staging, filled)) != ENDING_DONE)
                return ending;
            filled = 0;
        }
        sent = piece_move_remote(item->root, item->piece, staging->window + filled, TO_HOST,
                                 NULL) == CL_SUCCESS;
        filled += range_size(item->piece);
    }
    ending = finish_window(staging, filled);
    return ending == ENDING_DONE && !sent ? ENDING_REFUSED : ending;
}

static bool holds(struct store *store, const struct check *check)
{
    const struct item *item = &check->item;
    const struct range_hash *hash = range_hashes_find(&item->root->coherence.hashes, item->piece);
    uint64_t expected = hash ? hash->digest : 0;
    if (item->source)
        expected = hash_64(item->source, range_size(item->piece));
    else if (!hash && !piece_digest_stored(store, item->root, item->piece, &expected))
        return false;
    return le64toh(check->digest) == expected;
}

/* Makes what has changed after all dirty. Returns how many pieces that is, or -ENOMEM. */
static int judge(const struct staging *staging)
{
    int changed = 0;
    for (size_t i = 0; i < staging->check_count; i++) {
        const struct check *check = &staging->checks[i];
        struct memory *root = check->item.root;
        if (!journal_names(root))
            continue;
        if (holds(staging->context->store, check)) {
            range_hashes_add(&root->coherence.hashes,
                             (struct range_hash){check->item.piece, le64toh(check->digest)});
            continue;
        }
        root->is_miscalled_input = true;
        changed++;
        if (range_set_add(&root->coherence.dirty, check->item.piece) < 0)
            return -ENOMEM;
    }
    return changed;
}

/* Returns NULL if the staging file cannot be read. */
static const char *staged_bytes(const struct staging *staging, const struct item *item,
                                size_t *position)
{
    if (item->source)
        return item->source;
    size_t size = range_size(item->piece), start = *position;
    *position += size;
    if (staging->file < 0)
        return staging->window + start;
    return pread(staging->file, staging->window, size, (off_t)start) == (ssize_t)size
               ? staging->window
               : NULL;
}

/* A root that another queue has taken home meanwhile is left alone. There is no way back from here.
 * What the driver will not take is kept until it does. */
static void commit(const struct staging *staging, struct context *context)
{
    size_t position = 0;
    cl_int failure = CL_SUCCESS;
    for (size_t i = 0; i < staging->count; i++) {
        const struct item *item = &staging->items[i];
        const char *bytes = staged_bytes(staging, item, &position);
        if (!journal_names(item->root))
            continue;
        cl_int status = bytes ? piece_store(context->store, item->root, item->piece, bytes)
                              : CL_OUT_OF_HOST_MEMORY;
        if (bytes)
            coherence_server_holds(item->root, item->piece, bytes);
        if (status == CL_SUCCESS)
            continue;
        failure = status;
        if (!bytes || !unstored_keep(item->root, item->piece, bytes))
            failure_lose(item->root, item->piece, status);
        /* The program needs no command to look at that. */
        if (memory_is_lent(item->root))
            failure_note_everywhere(context, status);
    }
    if (failure)
        log_warn("the local driver refused the server's results, with error %d", failure);
}

/* `changed` gets what judge() returns. */
static enum ending stage(struct staging *staging, int *changed)
{
    struct context *context = staging->context;
    struct journal *journal = &context->journal;
    bool is_planned = plan(staging, journal) == 0;
    enum ending ending = ENDING_DONE;
    if (list_empty(&journal->in_flight))
        deadline_extend(context, (double)(staging->download + staging->check_count * PIECE_LIMIT) /
                                     SERVER_BYTES_PER_S);
    if (!is_planned)
        ending = settle_await(context, NULL);
    else if (staging->download || staging->check_count || !list_empty(&journal->in_flight))
        ending = fetch(staging);
    if (ending != ENDING_DONE)
        return ending;
    return is_planned && (*changed = judge(staging)) >= 0 ? ENDING_DONE : ENDING_REFUSED;
}

enum ending checkpoint_take(struct context *context, bool only_chosen)
{
    /* Planning uses up what is known, so a second round fetches all that is dirty. */
    enum ending ending;
    int changed = 0;
    do {
        struct staging staging = {context, only_chosen, .file = -1};
        ending = stage(&staging, &changed);
        if (ending == ENDING_DONE && changed == 0)
            commit(&staging, context);
        cleanup_close(&staging.file);
        free(staging.window);
        free(staging.checks);
        free(staging.items);
    } while (ending == ENDING_DONE && changed > 0);
    return ending;
}
