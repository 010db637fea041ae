#include "preload/opencl/source/symbols.h"

#include "common/macros.h"

#include <xxhash.h>

static size_t bucket_of(const struct symbols *symbols, struct token word)
{
    return (size_t)(XXH3_64bits(word.text, word.size) % ARRAY_SIZE(symbols->buckets));
}

struct symbol *symbols_find(const struct symbols *symbols, struct token word)
{
    struct symbol *symbol = symbols->buckets[bucket_of(symbols, word)];
    while (symbol && !token_same(symbol->word, word))
        symbol = symbol->next_in_bucket;
    return symbol;
}

struct symbol *symbols_add(struct symbols *symbols, struct token word, struct arena *arena)
{
    struct symbol *symbol = symbols_find(symbols, word);
    if (symbol)
        return symbol;
    symbol = arena_allocate(arena, sizeof *symbol);
    if (symbol) {
        struct symbol **bucket = &symbols->buckets[bucket_of(symbols, word)];
        *symbol = (struct symbol){.next_in_bucket = *bucket, .word = word};
        *bucket = symbol;
    }
    return symbol;
}
