/* The words of a program, each stored once. A zeroed table is empty. Not thread-safe. */
#ifndef PRELOAD_OPENCL_SOURCE_SYMBOLS_H
#define PRELOAD_OPENCL_SOURCE_SYMBOLS_H

#include "common/lexer.h"

#include <stdint.h>

struct symbol {
    struct symbol *next_in_bucket;
    struct token word;
    struct macro *macro; /* for macros.c: its latest #define or #undef */
    unsigned traits;     /* for listing.h */
    unsigned habits;     /* for habits.h */

    /* The last scope in which it named such a variable. */
    uint32_t pointer_in;
    uint32_t volatile_local_in;
};

struct symbols {
    struct symbol *buckets[4096];
};

/* Returns NULL for a word that was never added. */
struct symbol *symbols_find(const struct symbols *symbols, struct token word);

/* Finds or adds a word, whose text must outlast the table. Returns NULL if memory ran out. */
struct symbol *symbols_add(struct symbols *symbols, struct token word, struct arena *arena);

#endif
