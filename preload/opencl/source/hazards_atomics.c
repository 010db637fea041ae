#include "preload/opencl/source/habits.h"
#include "preload/opencl/source/hazards.h"

#define LONGEST_CONDITION 256

/* Whether the `)` at `index` ends the head of an if or a loop, and not a cast. */
static bool ends_condition(const struct listing *listing, size_t index)
{
    int depth = 0;
    for (size_t left = MIN(index, LONGEST_CONDITION); left > 0; left--, index--) {
        depth += (listing->items[index].sign == ')') - (listing->items[index].sign == '(');
        if (depth == 0) {
            const struct symbol *word = listing->items[index - 1].symbol;
            return word && token_matches(word->word, "if for while");
        }
    }
    return false;
}

static bool begins_statement(const struct listing *listing, size_t index)
{
    struct item before = listing_item(listing, index - 1);
    return before.scope == listing->items[index].scope &&
           (before.sign == ';' || before.sign == '{' || before.sign == '}' ||
            item_is(before, "else") || (before.sign == ')' && ends_condition(listing, index - 1)));
}

/* Integer sums come out the same in any order, as long as nobody looks at the old values. */
static bool only_counts(const struct listing *listing, size_t index)
{
    return token_matches(listing->items[index].symbol->word,
                         "atomic_add atomic_sub atomic_inc atomic_dec "
                         "atom_add atom_sub atom_inc atom_dec") &&
           begins_statement(listing, index) &&
           listing_item(listing, listing_past_brackets(listing, index + 1)).sign == ';';
}

void hazards_mark_atomics(struct listing *listing)
{
    for (size_t i = 0; i < listing->item_count; i++) {
        struct item *item = &listing->items[i], next = listing_item(listing, i + 1);
        /* A macro may end in the function's name, or complete it. */
        bool is_call = next.sign == '(' || next.kind == ITEM_PASTE || next.scope != item->scope;
        if (is_call && item->symbol &&
            token_matches(item->symbol->word, "atomic_* atom_* __atomic_* __sync_*") &&
            !only_counts(listing, i))
            item->habits |= HABIT_ATOMIC_ORDER;
    }
}
