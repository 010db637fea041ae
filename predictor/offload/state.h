/* The file in which a program's knowledge lasts from run to run. */
#ifndef PREDICTOR_OFFLOAD_STATE_H
#define PREDICTOR_OFFLOAD_STATE_H

#include "predictor/offload/knowledge.h"

/* Returns the malloc'd path for `program`, or NULL where the user has no home. */
char *state_path(const char *program);

/* Adds what the file knows better. A missing file knows nothing, and a damaged one is set aside
 * with a warning. Returns 0, or a negative errno if the file is to be left alone. */
int state_load(const char *path, struct knowledge *knowledge, double now, struct error *error);

/* Merges in what other processes have stored meanwhile, then replaces the file whole or not at
 * all. Returns 0 or a negative errno. */
int state_save(const char *path, struct knowledge *knowledge, double now, struct error *error);

#endif
