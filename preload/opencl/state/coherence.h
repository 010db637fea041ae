/* Which bytes of a root memory object are current on which side. All of it needs the turn. */
#ifndef PRELOAD_OPENCL_STATE_COHERENCE_H
#define PRELOAD_OPENCL_STATE_COHERENCE_H

#include <stdatomic.h>

#include "common/list.h"
#include "preload/opencl/api/descriptor.h"
#include "preload/opencl/api/opencl.h"
#include "preload/opencl/state/range_hashes.h"

struct job;
struct memory;
struct server;

/* Bytes that failed work left wrong; see failure.h. */
struct spoilage {
    cl_int error; /* CL_SUCCESS while there are none */
    struct range_set ranges;
    bool is_whole; /* the ranges could not be kept */
    bool is_lost;  /* running a launch again would not mend them */
};

struct coherence {
    bool all_defined;
    struct range_set defined; /* ever written; the rest is not worth sending */
    struct range_set stale;   /* newer here than on the server */
    struct range_set dirty;   /* newer on the server than here */
    struct range_set
        known; /* whose current value lies in host memory that a journalled job names */
    struct range_set
        blank; /* never written as of the last checkpoint: zeros there, anything here */

    /* Given to kernels only to be read, so likely to be unchanged; and the proof. */
    struct range_set doubted_here;
    struct range_set doubted_there;
    struct range_hashes hashes;

    uint64_t fingerprint; /* of what the program gave it, while it has that; see link/contents.h */

    struct spoilage spoilage;
    struct range_set unstored; /* see unstored.h */
    struct descriptor unstored_file;

    struct list named; /* in the journal's roots, while one of its jobs uses the object */

    atomic_bool is_named;
    const struct job *last_user; /* in the journal; only for comparing */
    unsigned own_uses;           /* scratch, for overtake.c */
    bool is_chosen;              /* scratch, for work on a part of the journal */

    /* Scratch, for contradiction.c. */
    bool is_computed; /* a launch or a copy in the journal wrote to it */
    bool is_suspect;

    /* Scratch, for adding up the cost of a batch. */
    uint64_t costed_for;
    struct range costed;
};

void coherence_init(struct coherence *coherence, bool has_contents);
void coherence_free(struct coherence *coherence);

/* The local copy has become current. */
void coherence_checkpointed(struct coherence *coherence);

/* The server's work since the checkpoint is gone, and will be done again. Returns 0 or -ENOMEM. */
int coherence_rewind(struct memory *root);

/* The local driver is about to write there. The root must not be named in the journal. */
void coherence_local_write(struct memory *root, struct range range);

/* The same for a local kernel that is only meant to read there. */
void coherence_local_input(struct memory *root, struct range range);

/* The server has, or is about to get, these bytes. */
void coherence_server_holds(struct memory *root, struct range piece, const void *bytes);

/* The root has a new, blank copy on a server, or its memory is the program's, who may have changed
 * any of it. Returns 0 or -ENOMEM. */
int coherence_reset_server(struct memory *root);

/* How much of `range` would have to go up for use on `server`. */
size_t coherence_upload_size(const struct memory *root, struct range range,
                             const struct server *server);

/* Notes the effects of a job that has gone to the server. Returns 0 or -ENOMEM. */
int coherence_remote_job(const struct job *job);

/* A journalled read's destination goes back to the program. */
void coherence_deliver(const struct job *job);

/* Whether the job's host memory holds exactly the bytes of its one use, in order. */
bool coherence_is_linear(const struct job *job);

/* Whether the server may have changed any of `range`. */
static inline bool coherence_has_changed(const struct coherence *coherence, struct range range)
{
    return range_set_overlaps(&coherence->dirty, range) ||
           range_set_overlaps(&coherence->doubted_there, range);
}

/* Whether all of `range` is dirty. */
bool coherence_is_dirty(const struct memory *root, struct range range);

/* The dirty bytes that only the server has. */
size_t coherence_download_size(const struct memory *root);

#endif
