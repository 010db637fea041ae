/*
 * The store holds a checkpoint of a context's memory, and the journal holds every job that a
 * server has been sent since. Together they can give the server's results without the server.
 * Objects that the journal names must not change in the store. All of it needs the turn.
 */
#ifndef PRELOAD_OPENCL_STATE_JOURNAL_H
#define PRELOAD_OPENCL_STATE_JOURNAL_H

#include "preload/opencl/state/blocks.h"
#include "preload/opencl/state/range_set.h"

struct job;
struct memory;

struct journal_bounds {
    size_t bytes; /* in memory */
    size_t jobs;
    size_t roots;
    double replay_seconds;

    /* Optional: where the data of large writes goes once half of `bytes` is used, and how much may.
     */
    struct block *(*spill)(size_t size);
    size_t spilled_bytes;
};

struct journal {
    struct journal_bounds bounds;
    struct list done;      /* jobs that the program has been told are complete */
    struct list in_flight; /* the later ones */
    struct list roots;     /* the memory objects that they name; counted */
    struct list released;  /* the same, of those that journal_set_aside() has been given */
    struct list discarded; /* jobs that a wait may still look at; freed when it lands */
    size_t root_count;
    size_t job_count;
    size_t bytes;           /* of the jobs and their data */
    size_t in_flight_bytes; /* the part of that which is in flight */
    size_t borrowed_bytes;  /* the part of that which is still in the program's memory */
    size_t spilled_bytes;
    size_t released_bytes; /* that the store keeps of `released` */
    double replay_seconds; /* an estimate */
    bool has_gap;          /* jobs have been forgotten, so it tells only what is dirty */
    bool varies;           /* a replay may give another outcome */
    bool shows_variation;  /* and a read in flight may tell the program which one this is */
    bool lends_memory;     /* it names an object that lives in the program's memory */

    struct range_set host_in_flight; /* addresses that jobs in flight will change */
    struct range_set host_borrowed;  /* addresses of write data that has not been copied yet */

    struct block_pool blocks;
};

/* What a checkpoint would do. */
struct journal_debt {
    size_t dirty;    /* bytes to store locally */
    size_t download; /* the part that must be fetched */
    size_t doubted;  /* bytes to hash at both ends */
    size_t retained; /* bytes of objects that only the journal keeps alive */
};

void journal_init(struct journal *journal, struct journal_bounds bounds);
void journal_free(struct journal *journal);

static inline bool journal_is_empty(const struct journal *journal)
{
    return journal->job_count == 0 && !journal->has_gap;
}

bool journal_names(const struct memory *root);
bool journal_names_any(const struct job *job);

/* Gives a write a copy of its data, unless it has one. Returns 0 or -ENOMEM. */
int journal_copy_data(struct journal *journal, struct job *job);

/* Gives a read that has just finished a copy of its result, if that is small, so that a replay
 * which comes out otherwise can be put right. */
void journal_keep_result(struct journal *journal, struct job *job);

/* A write in flight may borrow the program's memory until it completes, so a checkpoint taken
 * before then needs no copy. Both return 0 or -ENOMEM, the second also if the copies would pass
 * the bound. */
int journal_borrow_data(struct journal *journal, const struct job *job);
int journal_copy_borrowed(struct journal *journal);

/* Takes over the job, as in flight. */
void journal_append(struct journal *journal, struct job *job);

/* The jobs in flight have been completed. */
void journal_land(struct journal *journal);

/* The same for the first of them, which have been moved to `jobs`. None may borrow or be lent
 * memory. */
void journal_land_part(struct journal *journal, struct list *jobs);

/* Frees a job that is not in the journal, and its copy. */
void journal_free_job(struct journal *journal, struct job *job);

struct journal_debt journal_debt(const struct journal *journal);

/* Whether `more` bytes would take what it owns past its bound, or it is past another. */
bool journal_is_full(const struct journal *journal, size_t more);

/* After a checkpoint or a local replay. Nothing may be in flight. */
void journal_clear(struct journal *journal);

/* From now until the next checkpoint, jobs are forgotten as they land. */
void journal_begin_gap(struct journal *journal);

/* A named root that nobody wants is kept only for a replay, which needs `bytes` of it. */
void journal_set_aside(struct journal *journal, struct memory *root, size_t bytes);

/* Makes the journal name a root, or no longer. The second takes it as checkpointed. */
void journal_name(struct journal *journal, struct memory *root);
void journal_unname(struct journal *journal, struct memory *root);

/*
 * Finds the finished jobs that share memory, directly or not, with those in `jobs`. Returns their
 * number, or SIZE_MAX if one in flight does. journal_split() then moves them to an empty `part`.
 */
size_t journal_plan_split(struct journal *journal, const struct list *jobs);
void journal_split(struct journal *journal, struct journal *part);

#endif
