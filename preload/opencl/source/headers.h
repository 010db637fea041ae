/* The files and embedded headers of one build, found where the local compiler finds them. */
#ifndef PRELOAD_OPENCL_SOURCE_HEADERS_H
#define PRELOAD_OPENCL_SOURCE_HEADERS_H

#include "preload/opencl/source/build_options.h"
#include "preload/opencl/source/recipe.h"

#include <sys/types.h>

#define HEADERS_MOST 4096
#define HEADERS_MOST_BYTES (32 * MIB) /* all together */

struct header {
    struct header *next;
    const char *path;      /* as it was first reached; NULL for the program's own text */
    const char *flat_name; /* unique within the build */
    const char *bytes;
    size_t size;

    /* Its identity, so that two paths to a file give one header and #pragma once holds. */
    const struct recipe_text *embedded;
    dev_t device;
    ino_t inode;

    struct outline *outline; /* for includes.c */
};

/* Zero it and set the first three, which must outlast it. */
struct headers {
    struct arena *arena;
    const struct recipe_request *request;
    const struct build_option *options;
    struct header *first; /* in the order in which they were found */
    size_t count, bytes;
};

/*
 * Looks for `name`, for an #include "name" (`is_quoted`) or <name> in `includer`. The order is: the
 * includer's folder if quoted, the embedded headers, the working folder, the options' folders.
 * Leaves NULL in `*found` if there is no such regular file. Returns 0, -ENOMEM, -E2BIG, or
 * -ENOTSUP for a file that is there and cannot be read.
 */
int headers_find(struct headers *headers, const struct header *includer, const char *name,
                 bool is_quoted, struct header **found, struct error *error);

#endif
