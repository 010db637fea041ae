/* Brings a server's copies up to date with the store. The local driver must not be using them.
 * Needs the turn. */
#ifndef PRELOAD_OPENCL_PLACE_UPLOAD_H
#define PRELOAD_OPENCL_PLACE_UPLOAD_H

#include <stdbool.h>

struct job;
struct memory;
struct store;

/* Finds out what has changed here unannounced, in those of the job's objects that the journal does
 * not name yet. Returns false without memory. */
bool upload_review(struct store *store, const struct job *job);

/* The store has just been given all of the root from `host`. Notes what a server's cache would know
 * that by. */
void upload_note_contents(struct memory *root, const void *host);

/* Sends the stale bytes that the job needs. Its objects must have copies there. */
bool upload_for(struct store *store, const struct job *job);

#endif
