/* Jobs are held until the program can observe something, and are then placed together. None of
 * these may be called with the turn, except batch_make_way(). */
#ifndef PRELOAD_OPENCL_ENGINE_BATCH_H
#define PRELOAD_OPENCL_ENGINE_BATCH_H

#include "preload/opencl/state/reason.h"

struct context;
struct job;
struct queue;

/* Takes over the job, unless the context's work must now stay local: then it returns why. It never
 * waits, and batch_keep_pace() must follow. `sequence` may be NULL, and gets the job's place in the
 * order. */
enum reason batch_hold(struct job *job, uint64_t *sequence);

/* Place the held jobs: now, or only if there are many. */
void batch_place(struct context *context);
void batch_keep_pace(struct context *context);

/* Lets a held blocking write return before it has run, where the program cannot tell; else waits
 * for it. `follows` is what local_queues_before() gave for it. Returns whether it may still be
 * held. */
bool batch_release_writer(struct queue *queue, uint64_t follows);

/* Has the held jobs placed soon, in the background, and with `results` also collected. */
void batch_flush(struct context *context, bool results);

/* Afterwards each of the queue's jobs so far is complete or with the local driver. */
void batch_finish(struct queue *queue);

/* The same for the job of this number, and the queue's before it. */
void batch_finish_up_to(struct queue *queue, uint64_t sequence);

/* The same for all queues, for the turn's holder. */
void batch_make_way(struct context *context);

/* Also brings the store up to date, and empties the journal. */
void batch_bring_home(struct context *context);

/* Finishes, and lets go of whatever can go without a download. */
void batch_tidy(struct context *context);

/* The background thread's round. Returns when it should come next, or UINT64_MAX. */
uint64_t batch_tend(struct context *context);

#endif
