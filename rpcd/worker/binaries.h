/* Programs to and from the driver's binaries, which come in the order of the program's devices. */
#ifndef RPCD_WORKER_BINARIES_H
#define RPCD_WORKER_BINARIES_H

#include "rpcd/worker/program.h"

/* The bytes live in the arena. Returns false if the driver gives none. */
bool binaries_fetch(const struct program *program, struct arena *arena,
                    ProtobufCBinaryData binaries[MOST_DEVICES]);

cl_program binaries_load(const struct program *program, const ProtobufCBinaryData *binaries,
                         size_t count, cl_int *code);

#endif
