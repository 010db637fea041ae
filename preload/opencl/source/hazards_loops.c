#include "preload/opencl/source/habits.h"
#include "preload/opencl/source/hazards.h"

/* `while (0)` only wraps a macro's statements. */
static bool is_loop(const struct listing *listing, size_t index)
{
    struct item item = listing_item(listing, index);
    return item_is(item, "for") ||
           (item_is(item, "while") && !(listing_item(listing, index + 2).kind == ITEM_BIT &&
                                        listing_item(listing, index + 3).sign == ')'));
}

void hazards_mark_nested_do(struct listing *listing)
{
    for (size_t i = 0; i < listing->item_count; i++) {
        if (!item_is(listing->items[i], "do") || listing_item(listing, i + 1).sign != '{')
            continue;
        bool has_loop = false;
        size_t end = i + 2;
        for (int depth = 1; depth > 0 && end < listing->item_count; end++) {
            struct item item = listing->items[end];
            depth += (item.sign == '{') - (item.sign == '}');
            has_loop |= is_loop(listing, end) || item_traits(item) & TRAIT_FUNCTION;
        }
        if (has_loop && is_loop(listing, end)) {
            listing->items[i].habits |= HABIT_NESTED_DO;
            i = end;
        }
    }
}
