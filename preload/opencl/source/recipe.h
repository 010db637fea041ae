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

/* Loading only shows whether a driver takes the IL or the binaries. */
enum recipe_step {
    RECIPE_BUILD,
    RECIPE_COMPILE,
    RECIPE_LINK,
    RECIPE_LOAD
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

    /* In place of a text: a server's own binaries, one for each device. Not part of the id. */
    struct recipe_text *binaries;
    size_t binary_count;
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
 * The message is a clause about the program: "it includes more than 4096 headers".
 */
int recipe_create(const struct recipe_request *request, struct recipe **recipe,
                  struct error *error);

/* Returns 0 or -ENOMEM. */
int recipe_link(const char *options, struct recipe *const *inputs, size_t count,
                struct recipe **recipe);

/* The bytes of its text, headers and binaries. */
size_t recipe_size(const struct recipe *recipe);

/* Whether its kernels may call printf. It errs towards yes. */
bool recipe_may_print(const struct recipe *recipe);

/* For code that fills in a recipe itself: an empty one or NULL, and its id once it is whole. */
struct recipe *recipe_allocate(enum recipe_step step);
void recipe_identify(struct recipe *recipe);

/* Gives `text` a malloc'd copy of the bytes, with a NUL after them. Returns 0 or -ENOMEM. */
int recipe_text_fill(struct recipe_text *text, const void *bytes, size_t size);

/* The same for strings and lengths as clCreateProgramWithSource takes them. */
int recipe_text_join(struct recipe_text *text, size_t count, const char *const *pieces,
                     const size_t *sizes);

struct recipe *recipe_retain(struct recipe *recipe); /* accepts NULL; returns its argument */
void recipe_release(struct recipe *recipe);          /* accepts NULL */

#endif
