/* Macro expansion, for the operand of an #include. */
#ifndef PRELOAD_OPENCL_SOURCE_EXPANSION_H
#define PRELOAD_OPENCL_SOURCE_EXPANSION_H

#include "preload/opencl/source/macros.h"

struct expansion {
    struct expansion *next;
    const char *text;
};

/* Lists what `text` becomes under each choice among the macros' possible definitions, in the
 * macros' arena. Returns 0, -ENOMEM, or -ENOTSUP if that is too much to try. */
int expansion_list(const struct macros *macros, const char *text, struct expansion **first);

#endif
