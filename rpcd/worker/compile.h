/* One Build, carried out with the driver. It has the working folder to itself. */
#ifndef RPCD_WORKER_COMPILE_H
#define RPCD_WORKER_COMPILE_H

#include "rpcd/worker/program.h"

/* Owns a reference to each program, and the request. */
struct build {
    struct list node;
    uint64_t sequence;
    Wire__Build *request;
    struct program *program;
    struct program **inputs;
    size_t input_count;
};

/* Fills in the builder's part of the program. */
void build_run(struct build *build);

void build_free(struct build *build);

#endif
