/*
 * All that it takes to make a program again on a machine that cannot see our files. A recipe never
 * changes once made, and is counted, so any thread may share it.
 */
#ifndef PRELOAD_OPENCL_SOURCE_RECIPE_H
#define PRELOAD_OPENCL_SOURCE_RECIPE_H

#include "common/error.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum recipe_step {
    RECIPE_BUILD,
    RECIPE_COMPILE,
    RECIPE_LINK
};

struct recipe_text {
    char *name; /* NULL for the program's own text */
    char *bytes;
    size_t size;
};

struct recipe {
    atomic_uint references;
    uint64_t id; /* a hash of all below: the same in every run and on every machine */
    enum recipe_step step;
    char *options; /* never NULL, and without -I */

    /* Build and compile. Each #include is rewritten to one of `headers`, whose names are flat. */
    bool is_il;
    struct recipe_text text;
    struct recipe_text *headers;
    size_t header_count;

    /* Link. */
    struct recipe **inputs;
    size_t input_count;
};

/* What the program passed to clBuildProgram or clCompileProgram. Nothing is kept. */
struct recipe_request {
    enum recipe_step step;
    const char *options; /* may be NULL */
    bool is_il;
    struct recipe_text text;
    const struct recipe_text *embedded; /* clCompileProgram's headers, under their include names */
    size_t embedded_count;
};

/*
 * Gathers the headers that the text includes, from files as they are now. One that cannot be found
 * is no failure, as its #include may be inactive: a build that reaches it fails instead. Returns 0,
 * -ENOMEM, -E2BIG past the limits on headers, or -ENOTSUP where it cannot tell which file is meant.
 */
int recipe_create(const struct recipe_request *request, struct recipe **recipe,
                  struct error *error);

/* Returns 0 or -ENOMEM. */
int recipe_link(const char *options, struct recipe *const *inputs, size_t count,
                struct recipe **recipe);

struct recipe *recipe_retain(struct recipe *recipe); /* accepts NULL; returns its argument */
void recipe_release(struct recipe *recipe);          /* accepts NULL */

#endif
