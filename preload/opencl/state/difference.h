/* How a server's results differ from the local ones. Start from zero. */
#ifndef PRELOAD_OPENCL_STATE_DIFFERENCE_H
#define PRELOAD_OPENCL_STATE_DIFFERENCE_H

#include <stddef.h>
#include <stdint.h>

struct difference {
    uint64_t launches;
    uint64_t differing_launches;
    uint64_t bytes;
    uint64_t differing_bytes;

    /* Memory has no type, so these only say what it would come to if it held floats. */
    uint64_t differing_floats;
    uint64_t not_finite; /* of those, on either side; left out of the next two */
    double largest;
    double largest_relative;
};

/* Adds these bytes' share. */
void difference_find(struct difference *difference, const char *here, const char *there,
                     size_t size);

void difference_add(struct difference *sum, const struct difference *part);

#endif
