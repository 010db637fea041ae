/* When programs are built on servers. Under policy auto, no launch waits for that longer than it is
 * worth. */
#ifndef PRELOAD_OPENCL_ENGINE_BUILDING_H
#define PRELOAD_OPENCL_ENGINE_BUILDING_H

#include "preload/opencl/engine/context.h"

struct build;
struct kernel;

/* Where everything goes to a server anyway, has that build while the local driver does. */
void building_start_early(struct context *context, struct build *build);

/* Starts a new kernel's build, if it went to a server in an earlier run. For the program's threads.
 */
void building_expect_kernel(struct kernel *kernel);

/* At a launch: starts a build that had to wait for the program's thread, if it is worth that. */
void building_resume(struct kernel *kernel);

/* How many of these jobs' programs the server has not finished, up to 8; or 1 if they would have to
 * wait for another's build. These two need the turn. */
unsigned building_count_missing(const struct list *jobs, const struct server *server);

/* Starts them, and waits so long for them. Returns whether they are finished. */
bool building_await(const struct list *jobs, const struct server *server, double seconds);

#endif
