#include "preload/opencl/source/declarations.h"
#include "preload/opencl/source/hazards.h"

#include <string.h>

struct search {
    struct listing *listing;
    struct position position;
    struct branches branches;
};

/* The item at `index`, or a blank one outside the passage. */
static struct item item_at(const struct search *search, const struct passage *passage, size_t index)
{
    bool is_inside = index >= passage->first && index < passage->end;
    return is_inside ? search->listing->items[index] : (struct item){0};
}

/* Whether the item at `index` follows `NAME (`, where the name has one of `traits`. */
static bool is_operand_of(const struct search *search, const struct passage *passage, size_t index,
                          unsigned traits)
{
    while (item_at(search, passage, index - 1).symbol)
        index--;
    return item_at(search, passage, index - 1).sign == '(' &&
           (item_traits(item_at(search, passage, index - 2)) & traits);
}

/* Whether an item puts something as wide as an address in memory, or measures it. */
static bool exposes_address_size(const struct search *search, const struct passage *passage,
                                 size_t index, const struct position *position)
{
    struct item item = item_at(search, passage, index);
    struct item previous = item_at(search, passage, index - 1);
    bool is_pointer = item.sign == '*';
    if (!is_pointer && !(item_traits(item) & TRAIT_ADDRESS_SIZED))
        return false;
    if (position->record_braces)
        return (position->traits_before_record & TRAIT_RECORD) &&
               !(is_pointer && position->brackets);

    size_t after = index + 1;
    while ((item_traits(item_at(search, passage, after)) & (TRAIT_QUALIFIER | TRAIT_TYPE)) ==
           TRAIT_QUALIFIER)
        after++;
    char next = item_at(search, passage, after).sign;
    if (is_pointer)
        return (next == '*' && (item_traits(previous) & (TRAIT_TYPE | TRAIT_QUALIFIER))) ||
               (next == ')' && is_operand_of(search, passage, index, TRAIT_SIZEOF));
    /* There is no telling what a macro does with a type. */
    return next == '*' || ((next == ')' || next == ',') &&
                           (previous.sign == ',' ||
                            is_operand_of(search, passage, index, TRAIT_SIZEOF | TRAIT_MACRO)));
}

static void learn_typedef(struct search *search, const struct passage *passage, size_t index,
                          const struct position *position)
{
    struct item name = item_at(search, passage, index - 1);
    char sign = item_at(search, passage, index).sign;
    if (!(position->traits & TRAIT_TYPEDEF) || !name.symbol || !sign || !strchr(";,[", sign))
        return;
    unsigned traits = TRAIT_TYPE | (position->traits & TRAIT_ADDRESS_SIZED);
    if (item_at(search, passage, index - 2).sign == '*')
        traits |= TRAIT_ADDRESS_SIZED;
    listing_mark(search->listing, name.symbol, traits);
}

static bool search_items(struct search *search, const struct passage *passage,
                         struct position *position)
{
    for (size_t i = passage->first; i < passage->end; i++) {
        if (exposes_address_size(search, passage, i, position))
            return true;
        learn_typedef(search, passage, i, position);
        position_advance(position, search->listing->items[i], &(unsigned){0});
    }
    return false;
}

static bool search_passage(struct search *search, const struct passage *passage)
{
    position_enter(&search->position, &search->branches, passage->kind);
    if (passage->kind == PASSAGE_DEFINE)
        return search_items(search, passage, &(struct position){0});
    return passage->kind == PASSAGE_CODE && search_items(search, passage, &search->position);
}

bool hazards_exposes_address_size(struct listing *listing)
{
    struct search search = {.listing = listing};
    /* Headers are listed apart from where they are included, so a use may precede its cause. */
    do {
        listing_inherit(listing);
        for (size_t i = 0; i < listing->passage_count; i++) {
            if (search_passage(&search, &listing->passages[i]))
                return true;
        }
    } while (listing->has_learned);
    return false;
}
