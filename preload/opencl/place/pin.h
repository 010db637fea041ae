/* Gives a server's compiler the local one's predefined macros and arithmetic. */
#ifndef PRELOAD_OPENCL_PLACE_PIN_H
#define PRELOAD_OPENCL_PLACE_PIN_H

#include <stdbool.h>

struct local;
struct recipe;

struct pin_request {
    struct local *local;
    unsigned habits; /* of the whole program */
    bool may_ask;    /* the local compiler, which takes as long as a small build */

    /* Of the server's device. The first is NULL while that is not known. */
    const char *extensions;
    bool is_alike;
    bool skips_c_2;
};

/*
 * Makes the recipe that the server is to build. Returns 0, -ENOMEM, -ENOTSUP where the program
 * cannot be pinned, -EAGAIN if the local compiler must be asked, or -EINPROGRESS if the server's
 * device must be known.
 */
int pin_recipe(const struct pin_request *request, const struct recipe *recipe,
               struct recipe **pinned);

#endif
