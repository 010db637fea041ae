/* The names that a source depends on and that a compiler may have defined beforehand. */
#ifndef PRELOAD_OPENCL_SOURCE_NAMES_H
#define PRELOAD_OPENCL_SOURCE_NAMES_H

#include "common/arena.h"
#include "preload/opencl/source/recipe.h"

struct name {
    struct name *next;
    const char *text;
    bool needs_value; /* and not only whether it is defined */
    /* An extension that only adds whole declarations, so that the rest of the program means the
     * same without it. */
    bool is_optional;
};

struct names {
    struct name *first;
    /* A condition depends on the compiler in a way that no list of names captures, such as
     * __has_builtin or a name made with ##. */
    bool is_incomplete;
};

/* For a recipe that has source text. The list lives in `arena`. Returns 0 or -ENOMEM. */
int names_find(const struct recipe *recipe, struct arena *arena, struct names *names);

#endif
