/*
 * The local copy of a context's memory is a checkpoint, and the journal holds every job that a
 * server has been sent since. Together they can give the server's results without the server.
 * Objects that the journal names must not change locally. All of it needs the turn.
 */
#ifndef PRELOAD_OPENCL_ROUTER_JOURNAL_H
#define PRELOAD_OPENCL_ROUTER_JOURNAL_H

#include "common/list.h"
#include "preload/opencl/router/range_set.h"

#include <stdint.h>

struct job;
struct memory;

struct journal {
    struct mirror *mirror; /* where the jobs went, and where memory has twins; may be NULL */
    struct list done;      /* jobs that the program has been told are complete */
    struct list in_flight; /* the later ones */
    struct list roots;     /* the memory objects that they name */
    size_t root_count;
    size_t job_count;
    size_t bytes;           /* of the jobs and their data */
    size_t in_flight_bytes; /* the part of that which is in flight */
    size_t borrowed_bytes;  /* the part of that which is still in the program's memory */
    double replay_seconds;  /* an estimate */
    bool varies;            /* a replay may give another outcome */
    bool shows_variation;   /* and a read in flight may tell the program which one this is */
    bool lends_memory;      /* it names an object that lives in the program's memory */

    struct range_set host_in_flight; /* addresses that jobs in flight will change */
    struct range_set host_borrowed;  /* addresses of write data that has not been copied yet */

    /* Blocks for write data are used again, as fresh pages cost more than the copy into them. */
    struct list spare_blocks;
    size_t spare_bytes;
};

/* What a checkpoint would do. */
struct journal_debt {
    size_t dirty;    /* bytes to store locally */
    size_t download; /* the part that must be fetched */
    size_t doubted;  /* bytes to hash at both ends */
    size_t retained; /* bytes of objects that only the journal keeps alive */
};

void journal_init(struct journal *journal);
void journal_free(struct journal *journal);

static inline bool journal_is_empty(const struct journal *journal)
{
    return journal->job_count == 0;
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

/* Frees a job that is not in the journal, and its copy. */
void journal_free_job(struct journal *journal, struct job *job);

struct journal_debt journal_debt(const struct journal *journal);

/* Whether `more` bytes would take what it owns past its bound, or it is past another. */
bool journal_is_full(const struct journal *journal, size_t more);

/* After a checkpoint or a replay. Nothing may be in flight. */
void journal_clear(struct journal *journal);

void journal_drop_spares(struct journal *journal);

#endif
