#include "preload/opencl/router/upload.h"

#include "preload/opencl/router/piece.h"

static bool upload_part(struct memory *root, struct range part)
{
    AUTO_FREE void *bytes = malloc(MIN(range_size(part), MAX(PIECE_LIMIT, root->shape.row_pitch)));
    if (!bytes)
        return false;
    for (struct range rest = part, piece; piece_next(root, &rest, &piece);) {
        if (piece_move_local(root, piece, bytes, TO_HOST) != CL_SUCCESS)
            return false;
        coherence_twin_holds(root, piece, bytes);
        if (piece_move_remote(root, piece, bytes, FROM_HOST) != CL_SUCCESS) {
            seals_break(&root->coherence.seals, piece);
            return false;
        }
    }
    return range_set_remove(&root->coherence.blank, part) == 0 &&
           range_set_remove(&root->coherence.stale, part) == 0;
}

/* What local kernels were given only to read is stale, unless it still matches its seal. */
static bool review_inputs(struct memory *root)
{
    struct coherence *coherence = &root->coherence;
    for (size_t i = 0; i < coherence->seals.count; i++) {
        struct seal seal = coherence->seals.items[i];
        uint64_t digest;
        if (range_set_overlaps(&coherence->doubted_here, seal.range) &&
            piece_digest_local(root, seal.range, &digest) && digest == seal.digest &&
            range_set_remove(&coherence->doubted_here, seal.range) < 0)
            return false;
    }
    for (size_t i = 0; i < coherence->doubted_here.count; i++)
        coherence_local_write(root, coherence->doubted_here.ranges[i]);
    range_set_clear(&coherence->doubted_here);
    return true;
}

bool upload_review(const struct job *job)
{
    for (size_t i = 0; i < job->use_count; i++) {
        struct memory *root = job->uses[i].memory->root;
        if (journal_names(root))
            continue;
        /* Since the last checkpoint the program may have changed any of the memory that it lent. */
        if (memory_is_lent(root) ? coherence_reset_twin(root) < 0
                                 : root->coherence.doubted_here.count && !review_inputs(root))
            return false;
    }
    return true;
}

bool upload_for(const struct job *job)
{
    const struct use *end = job->uses + job->use_count;
    for (const struct use *use = job->uses; use < end; use++) {
        struct memory *root = use->memory->root;
        struct range rest = use->range, part;
        while (!(use->writes && use->exact) &&
               range_set_next(&root->coherence.stale, &rest, &part)) {
            if (!upload_part(root, part))
                return false;
        }
    }
    return true;
}
