/* The words of a program, each stored once. A zeroed table is empty. Not thread-safe. */
#ifndef PRELOAD_OPENCL_SOURCE_SYMBOLS_H
#define PRELOAD_OPENCL_SOURCE_SYMBOLS_H

#include "preload/opencl/source/lexer.h"

struct symbol {
    struct symbol *next_in_bucket;
    struct token word;
    struct macro *macro; /* for macros.c: its latest #define or #undef */
    unsigned traits;     /* for listing.h */
};

struct symbols {
    struct symbol *buckets[4096];
};

/* Returns NULL for a word that was never added. */
struct symbol *symbols_find(const struct symbols *symbols, struct token word);

/* Finds or adds a word, whose text must outlast the table. Returns NULL if memory ran out. */
struct symbol *symbols_add(struct symbols *symbols, struct token word, struct arena *arena);

#endif
