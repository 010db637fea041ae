/* An address in a buffer means nothing on another device. Two forms are found: a pointer that is
 * made a number, and a pointer that lies in global memory. */
#include "preload/opencl/source/declarations.h"
#include "preload/opencl/source/habits.h"
#include "preload/opencl/source/hazards.h"

#include <string.h>

#define POINTS (TRAIT_POINTER | TRAIT_HOLDS_POINTER)

/* The record that is being read. */
struct record {
    struct symbol *tag;
    bool holds_pointer;
};

static void learn_type(struct listing *listing, size_t index, const struct position *position,
                       struct record *record)
{
    struct item item = listing->items[index], before = listing_item(listing, index - 1);
    if (position->record_braces) {
        record->holds_pointer |=
            (position->traits_before_record & TRAIT_RECORD) &&
            ((item.sign == '*' && !position->brackets) || item_traits(item) & POINTS);
        if (record->holds_pointer && record->tag)
            listing_mark(listing, record->tag, TRAIT_HOLDS_POINTER);
        return;
    }
    if (item.sign == '{')
        *record = (struct record){item_traits(before) & TRAIT_RECORD ? NULL : before.symbol, false};
    if (position->traits & TRAIT_TYPEDEF && before.symbol && item.sign && strchr(";,[", item.sign))
        listing_mark(listing, before.symbol,
                     TRAIT_TYPE | (position->traits & POINTS) |
                         (record->holds_pointer ? TRAIT_HOLDS_POINTER : 0) |
                         (listing_item(listing, index - 2).sign == '*' ? TRAIT_POINTER : 0));
    if (item.sign == ';')
        *record = (struct record){0};
}

static void learn_types(struct listing *listing)
{
    do {
        listing_inherit(listing);
        struct position position = {0};
        struct branches branches = {0};
        struct record record = {0};
        for (size_t i = 0; i < listing->passage_count; i++) {
            const struct passage *passage = &listing->passages[i];
            position_enter(&position, &branches, passage->kind);
            for (size_t k = passage->first; passage->kind == PASSAGE_CODE && k < passage->end;
                 k++) {
                learn_type(listing, k, &position, &record);
                position_advance(&position, listing->items[k], &(unsigned){0});
            }
        }
    } while (listing->has_learned);
}

static char sign_at(const struct listing *listing, size_t index)
{
    return listing_item(listing, index).sign;
}

static size_t past_signs(const struct listing *listing, size_t index, char sign)
{
    while (sign_at(listing, index) == sign)
        index++;
    return index;
}

static bool is_pointer(const struct listing *listing, size_t index)
{
    struct item item = listing_item(listing, index);
    return item.symbol && item.scope && item.symbol->pointer_in == item.scope;
}

/* Since OpenCL C 2.0 a pointer with no address space may lead anywhere. */
static bool leads_to_buffer(const struct listing *listing, unsigned traits)
{
    return traits & (TRAIT_GLOBAL | TRAIT_CONSTANT) ||
           (listing->allows_variables && (traits & (TRAIT_TYPE | TRAIT_LOCAL)) == TRAIT_TYPE);
}

static void note_declaration(struct listing *listing, size_t index)
{
    struct item item = listing->items[index];
    size_t first;
    if (item.symbol->traits & (TRAIT_TYPE | TRAIT_QUALIFIER))
        return;
    if (listing_words_before(listing, index, &first) & TRAIT_POINTER ||
        (sign_at(listing, first - 1) == '*' &&
         leads_to_buffer(listing, listing_words_before(listing, first - 1, &first))))
        item.symbol->pointer_in = item.scope;
}

/* For a star: `global node *`, or `int *global *`. */
static bool points_at_pointer(const struct listing *listing, size_t index)
{
    size_t first;
    unsigned traits = listing_words_before(listing, index, &first);
    if (!(traits & TRAIT_GLOBAL))
        return false;
    bool has_global_word = false;
    for (size_t i = first; i < index; i++)
        has_global_word |=
            (item_traits(listing->items[i]) & (TRAIT_GLOBAL | POINTS)) == TRAIT_GLOBAL;
    return has_global_word && (traits & POINTS || sign_at(listing, first - 1) == '*');
}

/* Where the operand begins if `index` begins a conversion to a number, or else 0. */
static size_t converted_operand(const struct listing *listing, size_t index)
{
    struct item item = listing->items[index];
    if (item.symbol)
        return sign_at(listing, index + 1) == '(' && (item.symbol->traits & TRAIT_CASTS ||
                                                      token_matches(item.symbol->word, "as_*"))
                   ? index + 1
                   : 0;
    size_t end = index + 1;
    while ((item_traits(listing_item(listing, end)) & (TRAIT_TYPE | POINTS)) == TRAIT_TYPE &&
           !item_is(listing->items[end], "void") && !item_is(listing->items[end], "bool"))
        end++;
    return item.sign == '(' && end > index + 1 && sign_at(listing, end) == ')' ? end + 1 : 0;
}

static bool is_address(const struct listing *listing, size_t index)
{
    index = past_signs(listing, index, '(');
    if (item_traits(listing_item(listing, index)) & (TRAIT_TYPE | TRAIT_QUALIFIER)) {
        size_t end = listing_past_brackets(listing, index - 1);
        return sign_at(listing, end - 2) == '*' && is_address(listing, end);
    }
    bool is_taken = sign_at(listing, index) == '&';
    index = past_signs(listing, index + is_taken, '(');
    if (!is_pointer(listing, index))
        return false;
    size_t next = past_signs(listing, index + 1, ')');
    bool has_minus = sign_at(listing, next) == '-';
    bool is_element =
        sign_at(listing, next) == '[' || (has_minus && sign_at(listing, next + 1) == '>');
    bool is_distance = sign_at(listing, index + 1) == '-' && is_pointer(listing, index + 2);
    return is_taken ? is_element : !is_element && !is_distance;
}

/* Alignment tests, null tests and the way straight back to a pointer keep no address. */
static bool is_harmless(const struct listing *listing, size_t cast, size_t operand)
{
    size_t next =
        sign_at(listing, operand) == '(' ? listing_past_brackets(listing, operand) : operand + 1;
    next = past_signs(listing, next, ')');
    char sign = sign_at(listing, next);
    struct item following = listing_item(listing, past_signs(listing, next + 1, '('));
    if (sign == '%' || (sign == '&' && !following.sign))
        return true;
    if ((sign == '=' || sign == '!') && following.sign == '=')
        return listing_item(listing, next + 2).kind == ITEM_BIT;
    while (sign_at(listing, cast - 1) == '(')
        cast--;
    return sign_at(listing, cast - 1) == ')' && sign_at(listing, cast - 2) == '*';
}

/* Such as `#define ADDRESS(p) ((ulong)(p))`. */
static void learn_casting_macro(struct listing *listing, const struct passage *passage)
{
    size_t cast = past_signs(listing, passage->first, '(');
    cast -= cast > passage->first;
    size_t operand = cast < passage->end ? converted_operand(listing, cast) : 0;
    if (operand && !is_harmless(listing, cast, operand) &&
        past_signs(listing, past_signs(listing, operand, '(') + 1, ')') >= passage->end)
        passage->macro->traits |= TRAIT_CASTS;
}

void hazards_mark_addresses(struct listing *listing)
{
    learn_types(listing);
    for (size_t i = 0; i < listing->passage_count; i++) {
        if (listing->passages[i].has_parameters)
            learn_casting_macro(listing, &listing->passages[i]);
    }
    for (size_t i = 0; i < listing->item_count; i++) {
        struct item *item = &listing->items[i];
        if (item->symbol)
            note_declaration(listing, i);
        size_t operand = converted_operand(listing, i);
        if ((operand && is_address(listing, operand) && !is_harmless(listing, i, operand)) ||
            (item->sign == '*' && points_at_pointer(listing, i)))
            item->habits |= HABIT_ADDRESSES;
    }
}
