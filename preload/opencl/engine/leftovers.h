/* With server devices: objects that the program has released, and only the journal still holds. A
 * replay makes them anew, so the server need not keep them. They count against the journal's
 * bound. */
#ifndef PRELOAD_OPENCL_ENGINE_LEFTOVERS_H
#define PRELOAD_OPENCL_ENGINE_LEFTOVERS_H

struct build;
struct context;
struct kernel;
struct memory;
struct sampler;

/* The program has let go of the object, and no unfinished job has it. Any thread may say so, under
 * any lock of the front. The last two accept NULL. */
void leftovers_add_memory(struct memory *memory);
void leftovers_add_sampler(struct sampler *sampler);
void leftovers_add_kernel(struct kernel *kernel);
void leftovers_add_build(struct build *build);

/* Frees them on the server. Needs the turn. */
void leftovers_set_aside(struct context *context);

#endif
