/*
 * When to take a checkpoint that no command needs. With server devices checkpoints get a share of
 * the program's time and traffic. Where that cannot keep the journal within its bounds, it has a
 * gap until it can, and a lost server is an error meanwhile. Needs the turn.
 */
#ifndef PRELOAD_OPENCL_ENGINE_ALLOWANCE_H
#define PRELOAD_OPENCL_ENGINE_ALLOWANCE_H

#include <stdbool.h>

struct context;
struct job;

/* For the wait that is about to begin. `is_needed` says that the journal is full, or the store is
 * wanted. Without a checkpoint, the writes in flight have their copies or the journal has a gap. */
bool allowance_wants_checkpoint(struct context *context, bool is_needed);

/* One has been taken, or paid for. */
void allowance_note_checkpoint(struct context *context);

/* With server devices, is told of a job before the journal is. */
void allowance_note_job(struct context *context, const struct job *job);

#endif
