/* Runs launches on both sides, and tells their histories how the results differ. The program gets
 * the local ones, so nothing is journalled. Needs the turn. */
#ifndef PRELOAD_OPENCL_ENGINE_VERIFY_H
#define PRELOAD_OPENCL_ENGINE_VERIFY_H

struct context;
struct job;

/* Runs a held job of any kind, and frees it. */
void verify_run(struct context *context, struct job *job);

#endif
