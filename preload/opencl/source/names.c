#include "preload/opencl/source/names.h"

#include "preload/opencl/source/declarations.h"

#include <errno.h>
#include <string.h>

#define WANTED (TRAIT_TESTED | TRAIT_EVALUATED)

/* No compiler's own: keywords, the preprocessor's operators, and ours. */
static const char never[] = "defined true false EOFFLOAD_* __FILE__ __LINE__ __COUNTER__ __DATE__ "
                            "__TIME__ __TIMESTAMP__ __FILE_NAME__ __BASE_FILE__ __INCLUDE_LEVEL__ "
                            "__VA_* _Pragma __has_* __is_*";

/* How a driver provides the language. Its values go with its own library, so they are not pinned.
 */
static const char language[] = "CLK_* M_* FLT_* DBL_* HALF_* CHAR_* SCHAR_* UCHAR_* SHRT_* USHRT_* "
                               "INT_M* UINT_MAX LONG_M* ULONG_MAX MAXFLOAT HUGE_VAL* INFINITY NAN "
                               "NULL FP_ILOGB* ATOMIC_* __read_* __write_* __builtin_* __func__";

static const char extensions[] = "cl_* cles_* __opencl_c_*";

static bool follows_defined(const struct listing *listing, size_t index)
{
    return item_is(
        listing_item(listing, index - 1 - (listing_item(listing, index - 1).sign == '(')),
        "defined");
}

/* Marks the words of a condition, or of a macro that one expands. Returns whether that misses
 * something. */
static bool mark_condition(struct listing *listing, const struct passage *passage)
{
    bool is_incomplete = false;
    for (size_t i = passage->first; i < passage->end; i++) {
        struct item item = listing->items[i];
        is_incomplete |= item.kind == ITEM_PASTE;
        if (!item.symbol)
            continue;
        struct token word = item.symbol->word;
        bool is_tested = passage->tests_name || follows_defined(listing, i);
        listing_mark(listing, item.symbol, is_tested ? TRAIT_TESTED : TRAIT_EVALUATED);
        is_incomplete |= token_matches(word, "__has_* __is_*") && !token_is(word, "__has_include");
    }
    return is_incomplete;
}

static bool mark_conditions(struct listing *listing)
{
    bool is_incomplete = false;
    do {
        listing->has_learned = false;
        for (size_t i = 0; i < listing->passage_count; i++) {
            const struct passage *passage = &listing->passages[i];
            if (passage_is_condition(passage) ||
                (passage->kind == PASSAGE_DEFINE && passage->macro->traits & TRAIT_EVALUATED))
                is_incomplete |= mark_condition(listing, passage);
        }
    } while (listing->has_learned);
    return is_incomplete;
}

static bool looks_like_macro(struct token word)
{
    bool is_upper_case = word.size >= 3;
    for (size_t i = 0; i < word.size; i++)
        is_upper_case &= word.text[i] < 'a' || word.text[i] > 'z';
    return is_upper_case || token_matches(word, "__* cl_*");
}

/* The code's other words are variables and functions, which some drivers rename with macros. */
static void mark_code(struct listing *listing)
{
    for (size_t i = 0; i < listing->passage_count; i++) {
        const struct passage *passage = &listing->passages[i];
        if (passage->kind != PASSAGE_CODE && passage->kind != PASSAGE_DEFINE)
            continue;
        for (size_t k = passage->first; k < passage->end; k++) {
            struct symbol *symbol = listing->items[k].symbol;
            bool may_be_predefined = symbol && (!symbol->traits || symbol->traits & TRAIT_TESTED);
            if (may_be_predefined && looks_like_macro(symbol->word) &&
                !token_matches(symbol->word, language))
                symbol->traits |= TRAIT_EVALUATED;
        }
    }
}

/* Whether the condition is only `#ifdef NAME` or `#if defined(NAME)`, for a gated name. */
static bool is_gate(const struct listing *listing, const struct passage *passage)
{
    size_t gated = 0, others = 0;
    for (size_t i = passage->first; i < passage->end; i++) {
        struct item item = listing->items[i];
        if (item_traits(item) & TRAIT_GATED)
            gated++;
        else
            others += !item_is(item, "defined") && item.sign != '(' && item.sign != ')';
    }
    return passage->kind == PASSAGE_IF && !passage->is_negated && gated == 1 && others == 0;
}

static bool is_between_declarations(const struct position *position)
{
    return !position->braces && !position->parentheses && !position->words && !position->traits;
}

static bool mentions_gated(const struct listing *listing, const struct passage *passage)
{
    bool mentions = passage->macro && passage->macro->traits & TRAIT_GATED;
    for (size_t i = passage->first; i < passage->end; i++)
        mentions |= (item_traits(listing->items[i]) & TRAIT_GATED) != 0;
    return mentions;
}

/* Returns whether what gates let in is whole declarations, and macros that nothing else uses. */
static bool follow_gates(struct listing *listing)
{
    struct position position = {0};
    struct branches branches = {0};
    unsigned gate_depth = 0;
    for (size_t i = 0; i < listing->passage_count; i++) {
        const struct passage *passage = &listing->passages[i];
        bool is_at_gate = gate_depth && gate_depth == branches.depth;
        position_enter(&position, &branches, passage->kind);
        bool is_between = is_between_declarations(&position);
        if (!gate_depth) {
            if (is_gate(listing, passage) && is_between)
                gate_depth = branches.depth;
            else if (mentions_gated(listing, passage))
                return false;
        } else if (is_at_gate && passage->kind == PASSAGE_ENDIF && is_between)
            gate_depth = 0;
        else if (passage->kind == PASSAGE_INCLUDE ||
                 (is_at_gate && (passage->kind == PASSAGE_ELSE || passage->kind == PASSAGE_ENDIF)))
            return false;
        else if (passage->macro)
            listing_mark(listing, passage->macro, TRAIT_GATED);
        for (size_t k = passage->first; passage->kind == PASSAGE_CODE && k < passage->end; k++)
            position_advance(&position, listing->items[k], &(unsigned){0});
    }
    return true;
}

static bool is_optional(struct listing *listing, struct symbol *extension)
{
    extension->traits |= TRAIT_GATED;
    bool holds;
    do {
        listing->has_learned = false;
        holds = follow_gates(listing);
    } while (holds && listing->has_learned);

    extension->traits &= ~(unsigned)TRAIT_GATED;
    for (size_t i = 0; i < listing->passage_count; i++) {
        if (listing->passages[i].macro)
            listing->passages[i].macro->traits &= ~(unsigned)TRAIT_GATED;
    }
    return holds;
}

static int add_name(struct listing *listing, struct symbol *symbol, struct arena *arena,
                    struct names *names)
{
    struct name *name = arena_allocate(arena, sizeof *name);
    if (!name || !(name->text = arena_copy(arena, symbol->word.text, symbol->word.size)))
        return -ENOMEM;
    name->needs_value = symbol->traits & TRAIT_EVALUATED && !token_matches(symbol->word, "CLK_*");
    name->is_optional = token_matches(symbol->word, extensions) && is_optional(listing, symbol);
    name->next = names->first;
    names->first = name;
    return 0;
}

int names_find(const struct recipe *recipe, struct arena *arena, struct names *names)
{
    struct listing *listing = listing_create(recipe);
    if (!listing)
        return -ENOMEM;
    *names = (struct names){.is_incomplete = mark_conditions(listing)};
    mark_code(listing);
    int result = 0;
    for (size_t i = 0; i < ARRAY_SIZE(listing->symbols.buckets); i++) {
        for (struct symbol *symbol = listing->symbols.buckets[i]; symbol && result == 0;
             symbol = symbol->next_in_bucket) {
            if (symbol->traits & WANTED && !(symbol->traits & TRAIT_OPTION) &&
                !token_matches(symbol->word, never))
                result = add_name(listing, symbol, arena, names);
        }
    }
    listing_free(listing);
    return result;
}
