/* The summaries that `strace -c` and `strace -C` print. */
#ifndef PREDICTOR_ENERGY_STRACE_H
#define PREDICTOR_ENERGY_STRACE_H

#include "common/error.h"
#include "predictor/energy/tally.h"

#define ENERGY_STRACE_MOST_BYTES (256 * MIB)

/* Adds the calls of every table in `text`, the contents of `path`, which it overwrites. Returns 0
 * or a negative errno. If a table is readable but seems cut or edited, `doubt` says so; otherwise
 * its message is empty. */
int energy_strace_parse(const char *path, char *text, struct energy_tally *tally,
                        struct error *doubt, struct error *error);

#endif
