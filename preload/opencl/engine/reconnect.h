/* Keeps server devices on a server that has the same devices and driver, and what the program has
 * put there. */
#ifndef PRELOAD_OPENCL_ENGINE_RECONNECT_H
#define PRELOAD_OPENCL_ENGINE_RECONNECT_H

#include <stdbool.h>

struct build;
struct context;
struct remote_program;

/* Makes sure that the context has a server, which may take as long as an outage. Returns false once
 * it is lost for good. These three need the turn. */
bool reconnect(struct context *context);

/* The same, leaving the present one. */
void reconnect_anew(struct context *context);

/* For the background. Returns whether to look again. */
bool reconnect_watch(struct context *context);

/* Sends a build, waits for it, and returns a new reference to the program, or NULL. Call it without
 * the turn, which it takes only to find a server. */
struct remote_program *reconnect_build(struct context *context, struct build *build);

#endif
