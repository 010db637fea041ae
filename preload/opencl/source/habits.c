#include "preload/opencl/source/habits.h"

#include "common/array.h"
#include "preload/opencl/source/declarations.h"
#include "preload/opencl/source/hazards.h"
#include "preload/opencl/source/spirv.h"

#include <errno.h>
#include <string.h>

static const struct {
    unsigned habits;
    const char *words;
} signs[] = {
    {HABIT_GROUPS, "get_local_* get_enqueued_local_size get_group_id get_num_groups barrier "
                   "work_group_* async_work_group_* local __local"},
    {HABIT_GROUPS | HABIT_SUB_GROUPS,
     "sub_group_* get_sub_group_* get_max_sub_group_size *num_sub_groups intel_sub_group_*"},
    {HABIT_BARRIERS, "barrier work_group_barrier"},
    {HABIT_FLOATS, "*float* *_imagef FLT_* M_* INFINITY NAN"},
    {HABIT_HALVES, "half half2 half3 half4 half8 half16 convert_half* as_half* *_imageh"},
    {HABIT_DOUBLES, "double* convert_double* as_double* DBL_*"},
};

/* Who has the habits of each scope: a function, a macro, or with NULL every kernel. */
struct scopes {
    struct symbol **owners;
    size_t count, capacity;
};

/* Returns its number, or 0, which is everybody's, without memory. */
static uint32_t open_scope(struct scopes *scopes, struct symbol *owner)
{
    if (ARRAY_RESERVE(scopes->owners, scopes->capacity, scopes->count + 1) < 0)
        return 0;
    scopes->owners[scopes->count] = owner;
    return (uint32_t)scopes->count++;
}

/* The declaration at program scope that is being read. */
struct declaration {
    uint32_t scope;
    struct symbol *name;
    bool is_obscure; /* a macro may give it another name, or put more declarations in it */
};

static void note_head(struct declaration *declaration, struct symbol *word, char next)
{
    bool is_called = next == '(' && !(word->traits & TRAIT_ATTRIBUTE);
    if (word->traits & TRAIT_MACRO)
        declaration->is_obscure |= is_called || !(word->traits & TRAITS_INHERITED);
    else if (is_called && declaration->name && declaration->name != word)
        declaration->is_obscure = true;
    if (is_called)
        declaration->name = word;
}

static void scope_code(struct listing *listing, const struct passage *passage,
                       struct position *position, struct declaration *declaration,
                       struct scopes *scopes)
{
    for (size_t i = passage->first; i < passage->end; i++) {
        struct item *item = &listing->items[i];
        item->scope = declaration->scope;
        if (item->symbol && !position->braces && !position->parentheses)
            note_head(declaration, item->symbol, listing_item(listing, i + 1).sign);
        position_advance(position, *item, &(unsigned){0});
        if (position->braces || (item->sign != '}' && item->sign != ';'))
            continue;
        if (item->sign == '}' && declaration->scope && declaration->name &&
            !declaration->is_obscure) {
            scopes->owners[declaration->scope] = declaration->name;
            declaration->name->traits |= TRAIT_FUNCTION;
        }
        *declaration = (struct declaration){.scope = open_scope(scopes, NULL)};
    }
}

static void find_scopes(struct listing *listing, struct scopes *scopes)
{
    struct position position = {0};
    struct branches branches = {0};
    struct declaration declaration = {0};
    for (size_t i = 0; i < listing->passage_count; i++) {
        const struct passage *passage = &listing->passages[i];
        position_enter(&position, &branches, passage->kind);
        if (passage->kind == PASSAGE_START)
            declaration = (struct declaration){.scope = open_scope(scopes, NULL)};
        /* A header in the middle of a function is listed apart from it. */
        declaration.is_obscure |= passage->kind == PASSAGE_INCLUDE && position.braces;
        if (passage->kind == PASSAGE_CODE) {
            scope_code(listing, passage, &position, &declaration, scopes);
            continue;
        }
        uint32_t scope = passage->kind == PASSAGE_DEFINE ? open_scope(scopes, passage->macro)
                         : position.braces               ? declaration.scope
                                                         : 0;
        for (size_t k = passage->first; k < passage->end; k++)
            listing->items[k].scope = scope;
    }
}

static void mark_words_and_numbers(struct listing *listing)
{
    for (size_t i = 0; i < ARRAY_SIZE(listing->symbols.buckets); i++) {
        for (struct symbol *word = listing->symbols.buckets[i]; word; word = word->next_in_bucket) {
            for (size_t k = 0; k < ARRAY_SIZE(signs); k++)
                word->habits |= token_matches(word->word, signs[k].words) ? signs[k].habits : 0;
        }
    }
    static const uint16_t by_kind[] = {[ITEM_PASTE] = HABIT_PASTES,
                                       [ITEM_FLOAT] = HABIT_FLOATS,
                                       [ITEM_DOUBLE] = HABIT_FLOATS | HABIT_DOUBLE_LITERALS};
    for (size_t i = 0; i < listing->item_count; i++)
        listing->items[i].habits = by_kind[listing->items[i].kind];
}

/* Hands each item's habits to its scope's owner until nothing changes. Returns everybody's. */
static unsigned spread(const struct listing *listing, const struct scopes *scopes, unsigned *all)
{
    unsigned shared = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < listing->item_count; i++) {
            const struct item *item = &listing->items[i];
            struct symbol *owner = scopes->owners[item->scope];
            unsigned habits = item->habits | (item->symbol ? item->symbol->habits : 0);
            unsigned *gathered = owner ? &owner->habits : &shared;
            changed |= (habits & ~*gathered) != 0;
            *gathered |= habits;
            *all |= habits;
        }
    }
    return shared;
}

static bool make_room(struct habits *habits, size_t count)
{
    habits->functions = arena_allocate(&habits->arena, (count + 1) * sizeof *habits->functions);
    habits->of_each = arena_allocate(&habits->arena, (count + 1) * sizeof *habits->of_each);
    return habits->functions && habits->of_each;
}

static bool add_function(struct habits *habits, const char *name, size_t size, unsigned its)
{
    habits->of_each[habits->count] = its;
    return (habits->functions[habits->count++] = arena_copy(&habits->arena, name, size));
}

static int list_functions(struct habits *habits, const struct scopes *scopes, unsigned shared)
{
    bool is_whole = make_room(habits, scopes->count);
    for (size_t i = 0; is_whole && i < scopes->count; i++) {
        const struct symbol *owner = scopes->owners[i];
        if (owner && owner->traits & TRAIT_FUNCTION && !((owner->habits | shared) & HABIT_PASTES))
            is_whole =
                add_function(habits, owner->word.text, owner->word.size, owner->habits | shared);
    }
    return is_whole ? 0 : -ENOMEM;
}

static int search(struct habits *habits, struct listing *listing, bool follows_calls)
{
    struct scopes scopes = {0};
    open_scope(&scopes, NULL);
    if (scopes.count == 0)
        return -ENOMEM;
    listing_inherit(listing);
    unsigned shared = hazards_keeps_state(listing) ? HABIT_STATE : 0;
    shared |= hazards_exposes_address_size(listing) ? HABIT_ADDRESS_SIZE : 0;
    habits->all |= shared;

    find_scopes(listing, &scopes);
    mark_words_and_numbers(listing);
    hazards_mark_addresses(listing);
    hazards_mark_lock_step(listing);
    hazards_mark_atomics(listing);
    hazards_mark_nested_do(listing);
    shared |= spread(listing, &scopes, &habits->all);
    int result = follows_calls ? list_functions(habits, &scopes, shared) : 0;
    free(scopes.owners);
    return result;
}

/* Calls are not followed from one of a link's inputs into another. */
static int add_recipe(struct habits *habits, const struct recipe *recipe, bool follows_calls)
{
    int result = 0;
    if (recipe->step == RECIPE_LINK) {
        for (size_t i = 0; i < recipe->input_count && result == 0; i++)
            result = add_recipe(habits, recipe->inputs[i], false);
    } else if (recipe->is_il) {
        habits->all |= spirv_habits(&recipe->text);
    } else {
        struct listing *listing = listing_create(recipe);
        result = listing ? search(habits, listing, follows_calls) : -ENOMEM;
        listing_free(listing);
    }
    return result;
}

struct habits *habits_find(const struct recipe *recipe)
{
    struct habits *habits = calloc(1, sizeof *habits);
    if (habits && add_recipe(habits, recipe, true) < 0)
        habits_free(TAKE(habits));
    return habits;
}

struct habits *habits_copy(const struct habits *original)
{
    struct habits *habits = calloc(1, sizeof *habits);
    bool is_whole = habits && make_room(habits, original->count);
    for (size_t i = 0; is_whole && i < original->count; i++)
        is_whole = add_function(habits, original->functions[i], strlen(original->functions[i]),
                                original->of_each[i]);
    if (is_whole)
        habits->all = original->all;
    else
        habits_free(TAKE(habits));
    return habits;
}

void habits_free(struct habits *habits)
{
    if (habits)
        arena_clear(&habits->arena);
    free(habits);
}

unsigned habits_of(const struct habits *habits, const char *kernel)
{
    for (size_t i = 0; kernel && i < habits->count; i++) {
        if (strcmp(habits->functions[i], kernel) == 0)
            return habits->of_each[i];
    }
    return habits->all;
}
