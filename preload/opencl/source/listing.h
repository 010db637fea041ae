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
    TRAIT_LOCAL = 1 << 12,
    TRAIT_VOLATILE = 1 << 13,
    TRAIT_POINTER = 1 << 14,       /* a name for a pointer type */
    TRAIT_HOLDS_POINTER = 1 << 15, /* a name for a record with a pointer in it */
    /* A macro that is only words and stars inherits those above. */
    TRAITS_INHERITED = (1 << 16) - 1,

    TRAIT_MACRO = 1 << 16,
    TRAIT_OPTION = 1 << 17,            /* named by -D or -U */
    TRAIT_DECLARES_VARIABLE = 1 << 18, /* a macro that does so if used at program scope */
    TRAIT_DECLARES_STATIC = 1 << 19,   /* a macro that does so anywhere */
    TRAIT_OPERATOR = 1 << 20,          /* C++'s, whose = declares nothing */
    TRAIT_CASTS = 1 << 21,             /* a macro that casts its argument to a number */
    TRAIT_FUNCTION = 1 << 22,          /* the text holds its whole definition */
    TRAIT_TESTED = 1 << 23,            /* whether it is a macro matters */
    TRAIT_EVALUATED = 1 << 24,         /* what it expands to matters */
    TRAIT_GATED = 1 << 25              /* a macro that only an extension's passages define */
};

enum item_kind {
    ITEM_OTHER,
    ITEM_PASTE,
    ITEM_BIT,     /* 0 or 1 */
    ITEM_INTEGER, /* any other */
    ITEM_FLOAT,   /* a fraction with a suffix */
    ITEM_DOUBLE   /* one with none */
};

struct item {
    struct symbol *symbol; /* for a word; else NULL */
    char sign;             /* for a TOKEN_SIGN; else 0 */
    uint8_t kind;          /* an item_kind */

    /* Filled in by habits.c. */
    uint16_t habits; /* that it shows just here */
    uint32_t scope;  /* the function or macro that it is part of */
};

enum passage_kind {
    PASSAGE_START, /* of a text; it has no items */
    PASSAGE_CODE,
    PASSAGE_DEFINE, /* the items are the body */
    PASSAGE_UNDEFINE,
    PASSAGE_INCLUDE,
    PASSAGE_IF,
    PASSAGE_ELSE, /* #elif too */
    PASSAGE_ENDIF
};

/* A directive, or the code between two. */
struct passage {
    enum passage_kind kind;
    struct symbol *macro; /* the one that it defines or undefines */
    bool has_parameters;
    bool is_option;
    bool tests_name;   /* #ifdef and its like */
    bool is_negated;   /* #ifndef */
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

/* Gives macros the traits of their bodies. */
void listing_inherit(struct listing *listing);

/* A blank item beyond either end. */
static inline struct item listing_item(const struct listing *listing, size_t index)
{
    return index < listing->item_count ? listing->items[index] : (struct item){0};
}

/* The traits of the run of words that ends just before `index`. Its start is left in `first`. */
unsigned listing_words_before(const struct listing *listing, size_t index, size_t *first);

/* The index after the bracket that closes the one at `index`. */
size_t listing_past_brackets(const struct listing *listing, size_t index);

static inline bool item_is(struct item item, const char *word)
{
    return item.symbol && token_is(item.symbol->word, word);
}

static inline bool passage_is_condition(const struct passage *passage)
{
    return passage->kind == PASSAGE_IF || passage->kind == PASSAGE_ELSE;
}

static inline unsigned item_traits(struct item item)
{
    return item.symbol ? item.symbol->traits : 0;
}

#endif
