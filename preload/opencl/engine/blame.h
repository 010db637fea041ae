/* Keeps a kernel that makes a server fail from being sent again, for a while. */
#ifndef PRELOAD_OPENCL_ENGINE_BLAME_H
#define PRELOAD_OPENCL_ENGINE_BLAME_H

#include "preload/opencl/state/reason.h"

struct history;
struct journal;
struct kernel;
struct server;

/* Why it must stay local just now, if so. Thread-safe. */
enum reason blame_ban(struct history *history);

/* A server cannot take it as it is launched. The scheduler then plans around it. */
void blame_misfit(struct history *history, enum reason reason);

/* A launch of it has come back. */
void blame_acquit(struct history *history);

/* Judges the launches in flight on a server that was lost or refused a command, and gives them
 * their reasons. Needs the turn. */
void blame_flight(const struct journal *journal, const struct server *server);

/* The server was lost while nothing but the kernel's build was under way. */
void blame_build(const struct server *server, const struct kernel *kernel);

/* Whether a launch in flight may have crashed the server's worker. */
bool blame_has_suspect(const struct journal *journal, const struct server *server);

#endif
