/*
 * All the tokens of a recipe's options, text and headers, with what is known of each word. Macros
 * are not expanded and no branch is left out: a macro has the traits of all its definitions.
 */
#ifndef PRELOAD_OPENCL_SOURCE_LISTING_H
#define PRELOAD_OPENCL_SOURCE_LISTING_H

#include "preload/opencl/source/recipe.h"
#include "preload/opencl/source/symbols.h"

enum trait {
    TRAIT_CONSTANT = 1 << 0, /* the constant address space, or a sampler */
    TRAIT_GLOBAL = 1 << 1,
    TRAIT_STATIC = 1 << 2,
    TRAIT_TYPEDEF = 1 << 3,
    TRAIT_RECORD = 1 << 4, /* struct, union or class */
    TRAIT_ENUM = 1 << 5,
    TRAIT_KERNEL = 1 << 6,
    TRAIT_QUALIFIER = 1 << 7,
    TRAIT_ATTRIBUTE = 1 << 8,
    TRAIT_TYPE = 1 << 9,
    TRAIT_ADDRESS_SIZED = 1 << 10, /* size_t and its like, and names for pointer types */
    TRAIT_SIZEOF = 1 << 11,
    /* A macro that is only words and stars inherits those above. */
    TRAITS_INHERITED = (1 << 12) - 1,

    TRAIT_MACRO = 1 << 12,
    TRAIT_DECLARES_VARIABLE = 1 << 13, /* a macro that does so if used at program scope */
    TRAIT_DECLARES_STATIC = 1 << 14,   /* a macro that does so anywhere */
    TRAIT_OPERATOR = 1 << 15,          /* C++'s, whose = declares nothing */
    TRAIT_VARIES = 1 << 16             /* a macro that differs between two devices */
};

struct item {
    struct symbol *symbol; /* for a word; else NULL */
    char sign;             /* for a TOKEN_SIGN; else 0 */
};

enum passage_kind {
    PASSAGE_START, /* of a text; it has no items */
    PASSAGE_CODE,
    PASSAGE_DEFINE, /* the items are the body */
    PASSAGE_INCLUDE,
    PASSAGE_IF,
    PASSAGE_ELSE, /* #elif too */
    PASSAGE_ENDIF
};

/* A directive, or the code between two. */
struct passage {
    enum passage_kind kind;
    struct symbol *macro; /* the one that it defines */
    bool has_parameters;
    size_t first, end; /* its items */
};

struct listing {
    struct arena arena;
    struct symbols symbols;
    struct item *items;
    struct passage *passages;
    size_t item_count, item_capacity, passage_count, passage_capacity;
    bool allows_variables; /* built as OpenCL C 2.0 or later */
    bool has_learned;      /* set by listing_mark, so that a search knows to go round again */
};

/* For a recipe that has source text. Returns NULL if memory ran out. */
struct listing *listing_create(const struct recipe *recipe);

/* Accepts NULL. */
void listing_free(struct listing *listing);

void listing_mark(struct listing *listing, struct symbol *symbol, unsigned traits);

/* Gives macros the traits of their bodies, one level of nesting for each call at least. */
void listing_inherit(struct listing *listing);

static inline unsigned item_traits(struct item item)
{
    return item.symbol ? item.symbol->traits : 0;
}

#endif
