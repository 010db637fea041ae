/* How long a server may take before its work is done locally instead. Needs the turn. */
#ifndef PRELOAD_OPENCL_ENGINE_DEADLINE_H
#define PRELOAD_OPENCL_ENGINE_DEADLINE_H

#include <stdbool.h>

struct context;
struct list;

/* Only where the scheduler chooses by time, and there is a local driver to take over. */
bool deadline_applies(const struct context *context);

/* What a batch adds, from the scheduler's forecasts. Either may be 0, for none. */
double deadline_patience(const struct list *jobs, double local_seconds, double remote_seconds);

/* The server is about to be given work that is worth waiting `seconds` for. */
void deadline_extend(struct context *context, double seconds);

/* The server was late, and the launches in flight have now taken `seconds` here. Tells the
 * scheduler whose fault that was. */
void deadline_review(struct context *context, double waited_seconds, double seconds);

#endif
