/* Knowledge as JSON text. docs/scheduler.md describes the format. */
#ifndef PREDICTOR_OFFLOAD_STATE_FORMAT_H
#define PREDICTOR_OFFLOAD_STATE_FORMAT_H

#include "predictor/offload/knowledge.h"

/* Returns malloc'd text, or NULL. */
char *state_format_print(const struct knowledge *knowledge);

/* Adds what is newer than `knowledge` has, and not too old. Returns 0; or adds nothing and returns
 * -EILSEQ for damage, -EPROTO for a later format, or -ENOMEM. */
int state_format_parse(const char *text, size_t size, struct knowledge *knowledge, double now);

#endif
