/*
 * Brings home only the memory that a local command uses. The journal goes on naming a stand-in,
 * which keeps the object's checkpoint, so the rest can stay on the server. Needs the turn.
 */
#ifndef PRELOAD_OPENCL_ENGINE_DETACH_H
#define PRELOAD_OPENCL_ENGINE_DETACH_H

struct context;
struct job;

/* Afterwards the local driver may run the job. */
void detach_for(struct context *context, const struct job *job);

#endif
