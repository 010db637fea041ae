/*
 * What each macro may stand for at a point in a program. The server's compiler has predefined
 * macros of its own, so most conditions cannot be decided here, and a macro may have several
 * definitions that could be in force.
 */
#ifndef PRELOAD_OPENCL_SOURCE_MACROS_H
#define PRELOAD_OPENCL_SOURCE_MACROS_H

#include "preload/opencl/source/symbols.h"

/* One #define or #undef. */
struct macro {
    struct macro *earlier;
    const struct branch *branch; /* the innermost undecided branch that holds it, or NULL */
    const char *text;            /* all that follows the name; NULL for #undef */
    bool is_optional;            /* another reading of the one before it */
};

/* Zero it and set the arena, which must outlast it, as must all text given to it. */
struct macros {
    struct arena *arena;
    struct symbols symbols;
    struct conditional *conditional;
};

/* `text` is what follows #define or #undef. These return 0 or -ENOMEM. */
int macros_define(struct macros *macros, const char *text, bool is_optional);
int macros_undefine(struct macros *macros, const char *text);

/* Follows #define, #undef and the conditional directives, and ignores the others. `next_line` is
 * the directive after this one, or "". Returns 0 or -ENOMEM. */
int macros_follow(struct macros *macros, const char *line, const char *next_line);

/* Whether every compiler skips the present line. */
bool macros_skipping(const struct macros *macros);

/* Lists the definitions that could be in force, latest first: pass NULL, then the one before.
 * Returns NULL after the last. */
const struct macro *macros_next_candidate(const struct macros *macros, struct token name,
                                          const struct macro *previous);

#endif
