/* A context's background thread. It calls batch_tend() when asked to, or when that last said. */
#ifndef PRELOAD_OPENCL_ROUTER_PACER_H
#define PRELOAD_OPENCL_ROUTER_PACER_H

#include <stdint.h>

struct context;

/* Starts the thread unless it runs. Returns 0 or a negative errno. */
int pacer_start(struct context *context);

/* Has batch_tend() called no later than `deadline_ns`. Cheap when it would be anyway. */
void pacer_call_by(struct context *context, uint64_t deadline_ns);

/* For the context's destructor. The thread ends by itself. */
void pacer_stop(struct context *context);

#endif
