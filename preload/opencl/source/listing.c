#include "preload/opencl/source/listing.h"

#include "common/array.h"
#include "preload/opencl/source/build_options.h"

#include <errno.h>
#include <string.h>

#define LONGEST_BRACKETS 1024

static const struct {
    unsigned traits;
    const char *words;
} keywords[] = {
    {TRAIT_CONSTANT | TRAIT_QUALIFIER, "constant __constant constexpr"},
    {TRAIT_CONSTANT, "sampler_t"},
    {TRAIT_GLOBAL | TRAIT_QUALIFIER, "global __global"},
    {TRAIT_LOCAL | TRAIT_QUALIFIER, "local __local"},
    {TRAIT_VOLATILE | TRAIT_QUALIFIER, "volatile __volatile __volatile__"},
    {TRAIT_QUALIFIER, "const restrict __restrict __restrict__ private __private"},
    {TRAIT_STATIC, "static"},
    {TRAIT_TYPEDEF, "typedef using"},
    {TRAIT_RECORD | TRAIT_TYPE, "struct union class"},
    {TRAIT_ENUM, "enum"},
    {TRAIT_KERNEL, "kernel __kernel"},
    {TRAIT_ATTRIBUTE, "__attribute__ __attribute _Pragma _Alignas"},
    {TRAIT_OPERATOR, "operator"},
    {TRAIT_SIZEOF, "sizeof"},
    {TRAIT_TYPE, "bool unsigned signed void"},
    {TRAIT_TYPE | TRAIT_ADDRESS_SIZED, "size_t ptrdiff_t intptr_t uintptr_t atomic_size_t "
                                       "atomic_ptrdiff_t atomic_intptr_t atomic_uintptr_t"},
};

/* float, float4 and so on. */
static bool is_number_type(struct token word)
{
    static const char *const scalars[] = {"char", "uchar", "short", "ushort", "int",   "uint",
                                          "long", "ulong", "half",  "float",  "double"};
    while (word.text[word.size - 1] >= '0' && word.text[word.size - 1] <= '9')
        word.size--;
    for (size_t i = 0; i < ARRAY_SIZE(scalars); i++) {
        if (token_is(word, scalars[i]))
            return true;
    }
    return false;
}

static struct symbol *add_word(struct listing *listing, struct token word)
{
    struct symbol *symbol = symbols_find(&listing->symbols, word);
    if (!symbol && (symbol = symbols_add(&listing->symbols, word, &listing->arena)))
        symbol->traits = word.kind == TOKEN_WORD && is_number_type(word) ? TRAIT_TYPE : 0;
    return symbol;
}

static int add_keywords(struct listing *listing)
{
    for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
        const char *words = keywords[i].words;
        for (struct token word; (word = lexer_next_token(&words)).kind;) {
            struct symbol *symbol = add_word(listing, word);
            if (!symbol)
                return -ENOMEM;
            symbol->traits = keywords[i].traits;
        }
    }
    return 0;
}

static bool has_any(struct token token, const char *letters)
{
    return strcspn(token.text, letters) < token.size;
}

static enum item_kind kind_of(struct token token)
{
    if (token.kind != TOKEN_NUMBER)
        return token.kind == TOKEN_PASTE ? ITEM_PASTE : ITEM_OTHER;
    if (!has_any(token, has_any(token, "xX") ? "pP" : ".eE"))
        return token.size == 1 && token.text[0] <= '1' ? ITEM_BIT : ITEM_INTEGER;
    return strchr("fFhH", token.text[token.size - 1]) ? ITEM_FLOAT : ITEM_DOUBLE;
}

static int add_passage(struct listing *listing, struct passage passage, const char *text)
{
    size_t count = listing->passage_count;
    if (passage.kind != PASSAGE_CODE || listing->passages[count - 1].kind != PASSAGE_CODE) {
        if (ARRAY_RESERVE(listing->passages, listing->passage_capacity, count + 1) < 0)
            return -ENOMEM;
        passage.first = listing->item_count;
        listing->passages[listing->passage_count++] = passage;
    }
    for (struct token token; (token = lexer_next_token(&text)).kind;) {
        struct item item = {.sign = (char)(token.kind == TOKEN_SIGN ? token.text[0] : 0),
                            .kind = (uint8_t)kind_of(token)};
        if ((token.kind == TOKEN_WORD && !(item.symbol = add_word(listing, token))) ||
            ARRAY_RESERVE(listing->items, listing->item_capacity, listing->item_count + 1) < 0)
            return -ENOMEM;
        listing->items[listing->item_count++] = item;
    }
    listing->passages[listing->passage_count - 1].end = listing->item_count;
    return 0;
}

/* `text` is what follows #define or #undef. */
static int add_definition(struct listing *listing, struct passage passage, const char *text)
{
    if (!(passage.macro = add_word(listing, lexer_next_token(&text))))
        return -ENOMEM;
    passage.macro->traits |=
        (passage.kind == PASSAGE_DEFINE ? TRAIT_MACRO : 0) | (passage.is_option ? TRAIT_OPTION : 0);
    passage.has_parameters = *text == '(' && strchr(text, ')');
    return add_passage(listing, passage, passage.has_parameters ? strchr(text, ')') + 1 : text);
}

static int add_line(struct listing *listing, const char *text)
{
    static const struct {
        const char *prefix;
        enum passage_kind kind;
    } directives[] = {
        {"if", PASSAGE_IF},           {"el", PASSAGE_ELSE},        {"endif", PASSAGE_ENDIF},
        {"include", PASSAGE_INCLUDE}, {"import", PASSAGE_INCLUDE},
    };
    struct token word = lexer_directive(&text);
    if (word.kind == TOKEN_END)
        return add_passage(listing, (struct passage){.kind = PASSAGE_CODE}, text);
    if (token_is(word, "define"))
        return add_definition(listing, (struct passage){.kind = PASSAGE_DEFINE}, text);
    if (token_is(word, "undef"))
        return add_definition(listing, (struct passage){.kind = PASSAGE_UNDEFINE}, text);
    struct passage passage = {.tests_name = token_matches(word, "*def"),
                              .is_negated = token_matches(word, "*ndef")};
    for (size_t i = 0; i < ARRAY_SIZE(directives); i++) {
        passage.kind = directives[i].kind;
        if (strncmp(word.text, directives[i].prefix, strlen(directives[i].prefix)) == 0)
            return add_passage(listing, passage, text);
    }
    return 0;
}

static int add_text(struct listing *listing, const struct recipe_text *text)
{
    struct line_reader reader;
    int result = lexer_open(&reader, text->bytes, text->size, &listing->arena);
    if (result == 0)
        result = add_passage(listing, (struct passage){.kind = PASSAGE_START}, "");
    for (struct line line; result == 0 && lexer_next_line(&reader, &line);)
        result = add_line(listing, line.text);
    return result;
}

static int add_options(struct listing *listing, const char *text)
{
    struct build_option *option;
    int result = build_options_parse(text, &listing->arena, &option);
    for (; result == 0 && option; option = option->next) {
        bool defines = option->kind == BUILD_OPTION_DEFINE;
        struct passage passage = {defines ? PASSAGE_DEFINE : PASSAGE_UNDEFINE, .is_option = true};
        if (defines || option->kind == BUILD_OPTION_UNDEFINE)
            result = add_definition(listing, passage, option->value);
        else if (strncmp(option->written, "-cl-std=", strlen("-cl-std=")) == 0)
            listing->allows_variables =
                !strstr(option->written, "1.") || strchr(option->written, '+');
    }
    return result;
}

struct listing *listing_create(const struct recipe *recipe)
{
    struct listing *listing = calloc(1, sizeof *listing);
    bool is_whole = listing && add_keywords(listing) == 0 &&
                    add_options(listing, recipe->options) == 0 &&
                    add_text(listing, &recipe->text) == 0;
    for (size_t i = 0; is_whole && i < recipe->header_count; i++)
        is_whole = add_text(listing, &recipe->headers[i]) == 0;
    if (!is_whole)
        listing_free(TAKE(listing));
    return listing;
}

void listing_free(struct listing *listing)
{
    if (!listing)
        return;
    arena_clear(&listing->arena);
    free(listing->items);
    free(listing->passages);
    free(listing);
}

void listing_mark(struct listing *listing, struct symbol *symbol, unsigned traits)
{
    listing->has_learned |= (symbol->traits & traits) != traits;
    symbol->traits |= traits;
}

/* What a body lends its macro: nothing, unless it could be part of a type. */
static unsigned body_traits(const struct listing *listing, const struct passage *passage)
{
    unsigned traits = 0;
    for (size_t i = passage->first; i < passage->end; i++) {
        struct item item = listing->items[i];
        if (item.sign == '(' && (traits & TRAIT_ATTRIBUTE))
            return traits & ~(unsigned)TRAIT_ATTRIBUTE;
        if (item.sign && item.sign != '*')
            return 0;
        if (item.sign == '*' && (traits & (TRAIT_TYPE | TRAIT_QUALIFIER)))
            traits |= TRAIT_ADDRESS_SIZED | TRAIT_POINTER;
        traits |= item_traits(item) & TRAITS_INHERITED;
    }
    return traits;
}

void listing_inherit(struct listing *listing)
{
    do {
        listing->has_learned = false;
        for (size_t i = 0; i < listing->passage_count; i++) {
            const struct passage *passage = &listing->passages[i];
            if (passage->kind == PASSAGE_DEFINE)
                listing_mark(listing, passage->macro, body_traits(listing, passage));
        }
    } while (listing->has_learned);
}

unsigned listing_words_before(const struct listing *listing, size_t index, size_t *first)
{
    unsigned traits = 0;
    uint32_t scope = listing_item(listing, index).scope;
    while (listing_item(listing, index - 1).symbol && listing->items[index - 1].scope == scope)
        traits |= item_traits(listing->items[--index]);
    *first = index;
    return traits;
}

size_t listing_past_brackets(const struct listing *listing, size_t index)
{
    /* No operand is so long, and a text that never closes its brackets stays cheap. */
    size_t end = MIN(listing->item_count, index + LONGEST_BRACKETS);
    int depth = 0;
    do {
        char sign = listing_item(listing, index++).sign;
        depth += (sign == '(' || sign == '[') - (sign == ')' || sign == ']');
    } while (depth > 0 && index < end);
    return index;
}
