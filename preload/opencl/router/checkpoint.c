#include "preload/opencl/router/checkpoint.h"

#include "common/array.h"
#include "common/file.h"
#include "common/log.h"
#include "preload/opencl/router/job.h"
#include "preload/opencl/router/piece.h"

#include <errno.h>
#include <fcntl.h>

/* The memory that staging may use however full the journal is. */
#define SMALLEST_WINDOW (16 * MIB)

struct item {
    struct memory *root;
    struct range piece;
    const char *source; /* host memory that has the bytes already, or NULL */
};

/* Fetched bytes pass through the window. Where they do not all fit there, they go on into a file.
 */
struct staging {
    struct item *items;
    size_t count;
    size_t capacity;
    size_t download;
    size_t largest;
    char *window;
    size_t window_size;
    int file;
};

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
        if (delivered || !coherence_is_linear(job) || !memory_is_wanted(job->uses[0].memory->root))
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

static int open_spill_file(void)
{
    /* Not /tmp, which on small boards is memory. */
    AUTO_FREE char *folder = file_user_path(USER_CACHE, "");
    if (!folder || file_make_directories(folder, 0700) < 0)
        return -1;
    return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

static int plan(struct staging *staging, struct journal *journal)
{
    list_for_each (struct memory, root, &journal->roots, coherence.named) {
        if (memory_is_wanted(root) && plan_downloads(staging, root) < 0)
            return -ENOMEM;
    }
    if (plan_known(staging, &journal->in_flight) < 0 || plan_known(staging, &journal->done) < 0)
        return -ENOMEM;

    size_t used = journal->bytes + journal->spare_bytes;
    size_t room = router.journal_bytes - MIN(used, router.journal_bytes);
    room = MAX(room, MAX(SMALLEST_WINDOW, staging->largest));
    if (staging->download > room)
        staging->file = open_spill_file();
    staging->window_size = staging->file >= 0 ? room : staging->download;
    staging->window = malloc(staging->window_size + 1);
    return staging->window ? 0 : -ENOMEM;
}

static bool finish_window(struct staging *staging, struct mirror *mirror, size_t filled)
{
    return remote_driver()->clFinish(mirror->queue) == CL_SUCCESS &&
           (staging->file < 0 || file_write_all(staging->file, staging->window, filled) == 0);
}

static bool fetch(struct staging *staging, struct mirror *mirror)
{
    size_t filled = 0;
    bool sent = true;
    for (struct item *item = staging->items; sent && item < staging->items + staging->count;
         item++) {
        if (item->source)
            continue;
        if (filled + range_size(item->piece) > staging->window_size) {
            if (!finish_window(staging, mirror, filled))
                return false;
            filled = 0;
        }
        sent = piece_move_remote(item->root, item->piece, staging->window + filled, TO_HOST) ==
               CL_SUCCESS;
        filled += range_size(item->piece);
    }
    return finish_window(staging, mirror, filled) && sent;
}

static bool is_unchanged(const struct item *item, const char *bytes)
{
    AUTO_FREE void *present = malloc(range_size(item->piece));
    return present && piece_move_local(item->root, item->piece, present, TO_HOST) == CL_SUCCESS &&
           memcmp(present, bytes, range_size(item->piece)) == 0;
}

static cl_int store(const struct staging *staging, const struct item *item, size_t *position)
{
    size_t size = range_size(item->piece);
    const char *bytes = item->source;
    if (!bytes) {
        bytes = staging->window + (staging->file < 0 ? *position : 0);
        if (staging->file >= 0 &&
            pread(staging->file, staging->window, size, (off_t)*position) != (ssize_t)size)
            return CL_OUT_OF_HOST_MEMORY;
        *position += size;
    }
    /* Programs lend constant tables to buffers that a kernel could write, but never does. */
    if (memory_is_lent(item->root) && is_unchanged(item, bytes))
        return CL_SUCCESS;
    return piece_move_local(item->root, item->piece, (void *)bytes, FROM_HOST);
}

/* There is no way back from here, so a failure can only be told. */
static void commit(const struct staging *staging, struct context *context)
{
    size_t position = 0;
    cl_int failure = CL_SUCCESS;
    for (size_t i = 0; i < staging->count; i++) {
        cl_int status = store(staging, &staging->items[i], &position);
        failure = failure ? failure : status;
    }
    if (failure) {
        log_warn("the local driver refused the server's results, with error %d", failure);
        queue_fail_all(context, failure);
    }
}

bool checkpoint_take(struct context *context)
{
    struct journal *journal = &context->journal;
    struct staging staging = {.file = -1};
    bool staged = plan(&staging, journal) == 0;
    if (!staged)
        remote_driver()->clFinish(journal->mirror->queue);
    else if (staging.download > 0 || !list_empty(&journal->in_flight))
        staged = fetch(&staging, journal->mirror);
    if (staged)
        commit(&staging, context);
    cleanup_close(&staging.file);
    free(staging.window);
    free(staging.items);
    return staged;
}
