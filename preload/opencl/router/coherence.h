/* Which bytes of a root memory object are current on which side. All of it needs the turn. */
#ifndef PRELOAD_OPENCL_ROUTER_COHERENCE_H
#define PRELOAD_OPENCL_ROUTER_COHERENCE_H

#include "common/list.h"
#include "preload/opencl/api/descriptor.h"
#include "preload/opencl/api/opencl.h"
#include "preload/opencl/router/range_set.h"
#include "preload/opencl/router/seals.h"

#include <stdint.h>

struct job;
struct memory;
struct mirror;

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
    struct range_set stale;   /* newer here than in the twin */
    struct range_set dirty;   /* newer in the twin than here */
    struct range_set
        known; /* whose current value lies in host memory that a journalled job names */
    struct range_set
        blank; /* never written as of the last checkpoint: zeros there, anything here */

    /* Given to kernels only to be read, so likely to be unchanged; and the proof. */
    struct range_set doubted_here;
    struct range_set doubted_there;
    struct seals seals;

    struct spoilage spoilage;
    struct range_set unstored; /* see unstored.h */
    struct descriptor unstored_file;

    struct list named; /* in the journal's roots, while one of its jobs uses the object */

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

/* The local driver is about to write there. The root must not be named in the journal. */
void coherence_local_write(struct memory *root, struct range range);

/* The same for a local kernel that is only meant to read there. */
void coherence_local_input(struct memory *root, struct range range);

/* The twin has, or is about to get, these bytes. */
void coherence_twin_holds(struct memory *root, struct range piece, const void *bytes);

/* The root has a new, blank twin, or its memory is the program's, who may have changed any of it.
 * Returns 0 or -ENOMEM. */
int coherence_reset_twin(struct memory *root);

/* How much of `range` would have to go up for use on `mirror`. */
size_t coherence_upload_size(const struct memory *root, struct range range,
                             const struct mirror *mirror);

/* Notes the effects of a job that has gone to the server. Returns 0 or -ENOMEM. */
int coherence_remote_job(const struct job *job);

/* A journalled read's destination goes back to the program. */
void coherence_deliver(const struct job *job);

/* Whether the job's host memory holds exactly the bytes of its one use, in order. */
bool coherence_is_linear(const struct job *job);

/* Whether all of `range` is dirty. */
bool coherence_is_dirty(const struct memory *root, struct range range);

/* The dirty bytes that only the server has. */
size_t coherence_download_size(const struct memory *root);

#endif
