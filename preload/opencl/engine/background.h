/* A context's background thread. It calls batch_tend() when asked to, or when that last said. */
#ifndef PRELOAD_OPENCL_ENGINE_BACKGROUND_H
#define PRELOAD_OPENCL_ENGINE_BACKGROUND_H

#include <stdint.h>

struct context;

/* Starts the thread unless it runs. Returns 0 or a negative errno. */
int background_start(struct context *context);

/* Has batch_tend() called no later than `deadline_ns`. Cheap when it would be anyway. */
void background_call_by(struct context *context, uint64_t deadline_ns);

/* For the context's destructor. The thread ends by itself. */
void background_stop(struct context *context);

#endif
