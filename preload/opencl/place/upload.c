#include "preload/opencl/place/upload.h"

#include "common/macros.h"
#include "preload/opencl/link/contents.h"
#include "preload/opencl/place/piece.h"
#include "preload/opencl/state/job.h"
#include "preload/opencl/state/journal.h"

static bool upload_piece(struct store *store, struct memory *root, struct range piece)
{
    char *mapped = store->map(store, root, piece);
    AUTO_FREE char *copy = mapped ? NULL : malloc(range_size(piece));
    if (!mapped && (!copy || store->move(store, root, piece, copy, TO_HOST) != CL_SUCCESS))
        return false;
    char *bytes = mapped ? mapped : copy;
    coherence_server_holds(root, piece, bytes);
    bool is_sent = piece_move_remote(root, piece, bytes, FROM_HOST, NULL) == CL_SUCCESS;
    if (mapped)
        store->unmap(store, root, mapped);
    if (!is_sent)
        range_hashes_forget(&root->coherence.hashes, piece);
    return is_sent;
}

static bool upload_part(struct store *store, struct memory *root, struct range part)
{
    for (struct range rest = part, piece; piece_next(root, &rest, &piece);) {
        if (!upload_piece(store, root, piece))
            return false;
    }
    return range_set_remove(&root->coherence.blank, part) == 0 &&
           range_set_remove(&root->coherence.stale, part) == 0;
}

/* What local kernels were given only to read is stale, unless it still matches its hash. */
static bool review_inputs(struct store *store, struct memory *root)
{
    struct coherence *coherence = &root->coherence;
    for (size_t i = 0; i < coherence->hashes.count; i++) {
        struct range_hash hash = coherence->hashes.items[i];
        uint64_t digest;
        if (range_set_overlaps(&coherence->doubted_here, hash.range) &&
            piece_digest_stored(store, root, hash.range, &digest) && digest == hash.digest &&
            range_set_remove(&coherence->doubted_here, hash.range) < 0)
            return false;
    }
    for (size_t i = 0; i < coherence->doubted_here.count; i++)
        coherence_local_write(root, coherence->doubted_here.ranges[i]);
    range_set_clear(&coherence->doubted_here);
    return true;
}

bool upload_review(struct store *store, const struct job *job)
{
    for (size_t i = 0; i < job->use_count; i++) {
        struct memory *root = job->uses[i].memory->root;
        if (journal_names(root))
            continue;
        /* Since the last checkpoint the program may have changed any of the memory that it lent. */
        if (memory_is_lent(root)
                ? coherence_reset_server(root) < 0
                : root->coherence.doubted_here.count && !review_inputs(store, root))
            return false;
    }
    return true;
}

void upload_note_contents(struct memory *root, const void *host)
{
    size_t size = shape_is_image(&root->shape) ? 0 : MIN(root->shape.size, PIECE_LIMIT);
    root->coherence.fingerprint =
        contents_fingerprint(host, &(struct box){0, size, 1, 1, size, size});
}

bool upload_for(struct store *store, const struct job *job)
{
    const struct use *end = job->uses + job->use_count;
    for (const struct use *use = job->uses; use < end; use++) {
        struct memory *root = use->memory->root;
        struct range rest = use->range, part;
        while (!(use->writes && use->exact) &&
               range_set_next(&root->coherence.stale, &rest, &part)) {
            if (!upload_part(store, root, part))
                return false;
        }
    }
    return true;
}
