#include "preload/opencl/source/declarations.h"
#include "preload/opencl/source/hazards.h"

/* Before OpenCL C 2.0 such a variable must be constant, so an unknown macro is taken to say that;
 * but some compilers accept `global` there too. */
static bool is_writable(const struct listing *listing, unsigned head)
{
    return (head & TRAIT_GLOBAL) || (listing->allows_variables && !(head & TRAIT_CONSTANT));
}

/* Returns the TRAIT_DECLARES_ traits that one more item earns. */
static unsigned advance(const struct listing *listing, struct position *position, struct item item)
{
    bool at_program_scope = !position->braces;
    unsigned found = item_traits(item) & TRAIT_DECLARES_STATIC, head;
    if (at_program_scope && !position->parentheses && !position->is_past_head)
        found |= item_traits(item) & TRAIT_DECLARES_VARIABLE;
    if (position_advance(position, item, &head) && is_writable(listing, head))
        found |= (at_program_scope ? TRAIT_DECLARES_VARIABLE : 0) |
                 (head & TRAIT_STATIC ? TRAIT_DECLARES_STATIC : 0);
    return found;
}

static unsigned search_passage(const struct listing *listing, const struct passage *passage,
                               struct position *position)
{
    unsigned found = 0;
    for (size_t i = passage->first; i < passage->end; i++)
        found |= advance(listing, position, listing->items[i]);
    /* The semicolon is often left to the macro's user. */
    if (passage->has_parameters)
        found |= advance(listing, position, (struct item){.sign = ';'});
    return found;
}

static void learn_macros(struct listing *listing)
{
    do {
        listing->has_learned = false;
        for (size_t i = 0; i < listing->passage_count; i++) {
            const struct passage *passage = &listing->passages[i];
            if (passage->kind == PASSAGE_DEFINE)
                listing_mark(listing, passage->macro,
                             search_passage(listing, passage, &(struct position){0}));
        }
    } while (listing->has_learned);
}

bool hazards_keeps_state(struct listing *listing)
{
    learn_macros(listing);
    struct position position = {0};
    struct branches branches = {0};
    bool found = false;
    for (size_t i = 0; i < listing->passage_count && !found; i++) {
        const struct passage *passage = &listing->passages[i];
        position_enter(&position, &branches, passage->kind);
        found = passage->kind == PASSAGE_CODE && search_passage(listing, passage, &position);
    }
    return found;
}
