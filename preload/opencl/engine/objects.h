/* What the fronts' objects have in common at their two ends. Each keeps its context. The first
 * functions take zeroed objects, and leave `object` to the caller. */
#ifndef PRELOAD_OPENCL_ENGINE_OBJECTS_H
#define PRELOAD_OPENCL_ENGINE_OBJECTS_H

#include <stdbool.h>

#include "preload/opencl/api/opencl.h"

struct build;
struct context;
struct kernel;
struct memory;
struct queue;
struct sampler;

/* `parent` may be NULL. The program counts as a reader. */
void memory_init(struct memory *memory, struct context *context, struct memory *parent,
                 bool has_contents);

/* Takes over `build`, which may be NULL. Returns NULL without memory. */
struct kernel *kernel_allocate(struct context *context, struct build *build, const char *name,
                               cl_uint argument_count);

void queue_init(struct queue *queue, struct context *context);

/* These let go of all but the driver's handle and the object's own memory. Each returns the
 * context, which the caller releases last. */
struct context *memory_finish(struct memory *memory);
struct context *sampler_finish(struct sampler *sampler);
struct context *kernel_finish(struct kernel *kernel);
struct context *queue_finish(struct queue *queue);

#endif
