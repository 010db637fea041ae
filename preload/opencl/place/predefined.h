/* What the local compiler makes of names that a source does not define. It is asked about each name
 * once for a context, by building a small program. Later runs in the same circumstances are spared
 * that. */
#ifndef PRELOAD_OPENCL_PLACE_PREDEFINED_H
#define PRELOAD_OPENCL_PLACE_PREDEFINED_H

#include <pthread.h>
#include <stdbool.h>

#include "common/arena.h"
#include "preload/opencl/api/opencl.h"

struct name;

struct predefined {
    struct predefined *next;
    const char *options; /* those that can change the answer */
    const char *name;
    bool is_defined;
    const char *value; /* its expansion, where that was asked for; else NULL */
};

enum denormals {
    DENORMALS_UNKNOWN,
    DENORMALS_KEPT,
    DENORMALS_FLUSHED
};

/* All of these need its lock. */
struct predefines {
    pthread_mutex_t lock;
    struct arena arena;
    struct predefined *first;
    enum denormals denormals;
};

/* For a zeroed one, before its context's first build. */
void predefined_init(struct predefines *known);

/* The options of a build that bear on predefined names, in `arena`; or NULL without memory. */
const char *predefined_options(const char *options, struct arena *arena);

/* Returns NULL if the compiler has yet to be asked. */
const struct predefined *predefined_find(const struct predefines *known, const char *options,
                                         const struct name *name);

/* Asks about those of `names` that are not known. Returns 0, -ENOMEM, or -ENOTSUP if the compiler
 * does not answer, or the context's devices answer differently. */
int predefined_ask(struct predefines *known, cl_context context, const char *options,
                   const struct name *names);

/* Finds out what the device does to single-precision denormals, unless that is known. One that does
 * not promise to keep them may do so all the same. Returns 0, -ENOMEM or -ENOTSUP. */
int predefined_ask_denormals(struct predefines *known, cl_context context, cl_device_id device);

#endif
