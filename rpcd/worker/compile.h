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
    uint64_t circumstances; /* a hash of the compiler and the devices */
    uint64_t earlier_ns;    /* what it took in an earlier run, or 0 */
};

/* Fills in the builder's part of the program. */
void build_run(struct build *build);

void build_free(struct build *build);

#endif
