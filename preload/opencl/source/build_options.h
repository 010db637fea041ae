/* The compiler options that bear on the preprocessor. */
#ifndef PRELOAD_OPENCL_SOURCE_BUILD_OPTIONS_H
#define PRELOAD_OPENCL_SOURCE_BUILD_OPTIONS_H

#include "common/arena.h"

/* The folders are in the order in which they are searched. */
enum build_option_kind {
    BUILD_OPTION_QUOTE_FOLDER, /* only for #include "..." */
    BUILD_OPTION_FOLDER,
    BUILD_OPTION_SYSTEM_FOLDER,
    BUILD_OPTION_LAST_FOLDER,
    BUILD_OPTION_INCLUDE,
    BUILD_OPTION_DEFINE,
    BUILD_OPTION_UNDEFINE,
    BUILD_OPTION_OTHER
};

struct build_option {
    struct build_option *next;
    enum build_option_kind kind;
    const char *flag;    /* NULL for BUILD_OPTION_OTHER */
    const char *written; /* flag and value, exactly as given */
    /* Drivers differ on whether quotes are part of a value, so here are both readings. A definition
     * is worded as after #define. */
    char *value;
    char *quoted_value;
};

/* Accepts NULL for `text`. Returns 0 or -ENOMEM. */
int build_options_parse(const char *text, struct arena *arena, struct build_option **first);

/* Returns the malloc'd options without the folders, or NULL. */
char *build_options_without_folders(const struct build_option *first);

#endif
