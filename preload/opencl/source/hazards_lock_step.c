#include "preload/opencl/source/habits.h"
#include "preload/opencl/source/hazards.h"

#include <string.h>

#define VOLATILE_LOCAL (TRAIT_VOLATILE | TRAIT_LOCAL)

/* The host has told the kernel how many work-items run in step. */
static void mark_widths(struct listing *listing)
{
    static const char names[] = "*WARP* *warp* *Warp* *WAVE_SIZE* *WAVESIZE* *WAVE_WIDTH* "
                                "*WAVEFRONT* *wave_size* *wavefront* *SIMD* *simd* *LOCKSTEP* "
                                "*LOCK_STEP* *SUBGROUP* *SUB_GROUP* WAVE";
    for (size_t i = 0; i < listing->passage_count; i++) {
        const struct passage *passage = &listing->passages[i];
        if (!passage->is_option || !token_matches(passage->macro->word, names))
            continue;
        for (size_t k = passage->first; k < passage->end; k++) {
            if (listing->items[k].kind == ITEM_INTEGER)
                passage->macro->habits |= HABIT_LOCK_STEP;
        }
    }
}

/* What one function has done to volatile local memory since its last barrier. */
struct exchange {
    uint32_t scope;
    unsigned braces;
    unsigned loop_braces; /* outside the body of the last loop, plus 1; or 0 */
    unsigned mentions;    /* in the present statement */
    bool is_writing;      /* the present statement */
    bool has_written;     /* an earlier one */
    bool repeats;         /* which also read, in a loop */
};

static bool assigns(const struct listing *listing, size_t index)
{
    char first = listing_item(listing, index).sign, second = listing_item(listing, index + 1).sign;
    if (first == '=')
        return second != '=';
    return first && strchr("+-*/%&|^", first) &&
           (second == '=' || (second == first && strchr("+-", first)));
}

static void note_declaration(struct listing *listing, size_t index)
{
    struct item item = listing->items[index], next = listing_item(listing, index + 1);
    if (item.symbol->traits & (TRAIT_TYPE | TRAIT_QUALIFIER) || !next.sign ||
        !strchr("[,)=;", next.sign))
        return;
    size_t first;
    unsigned traits = listing_words_before(listing, index, &first);
    if (listing_item(listing, first - 1).sign == '*')
        traits |= listing_words_before(listing, first - 1, &first);
    if ((traits & VOLATILE_LOCAL) == VOLATILE_LOCAL)
        item.symbol->volatile_local_in = item.scope;
}

/* Returns whether the word may see another work-item's write with no barrier between. */
static bool pass_word(struct listing *listing, size_t index, struct exchange *exchange)
{
    struct item item = listing->items[index];
    if (token_matches(item.symbol->word, "barrier work_group_barrier")) {
        bool comes_too_late = exchange->repeats && exchange->braces < exchange->loop_braces;
        exchange->has_written = exchange->repeats = false;
        return comes_too_late;
    }
    if (token_matches(item.symbol->word, "for while do") && !exchange->repeats)
        exchange->loop_braces = exchange->braces + 1;
    if (item.symbol->volatile_local_in != item.scope) {
        note_declaration(listing, index);
        return false;
    }
    bool is_element = listing_item(listing, index + 1).sign == '[';
    size_t after = is_element ? listing_past_brackets(listing, index + 1) : index + 1;
    bool is_given_to_macro = listing_item(listing, index - 1).sign == '(' &&
                             item_traits(listing_item(listing, index - 2)) & TRAIT_MACRO;
    exchange->mentions++;
    exchange->is_writing |= assigns(listing, after) || is_given_to_macro;
    return exchange->has_written;
}

/* Returns whether the function has ended with a loop that needed a barrier. */
static bool pass_sign(char sign, struct exchange *exchange)
{
    if (sign == ';') {
        exchange->has_written |= exchange->is_writing;
        exchange->repeats |=
            exchange->is_writing && exchange->mentions > 1 && exchange->loop_braces > 0;
        exchange->is_writing = false;
        exchange->mentions = 0;
    }
    exchange->braces += sign == '{';
    exchange->braces -= sign == '}' && exchange->braces > 0;
    if (sign == '}' && exchange->braces < exchange->loop_braces && !exchange->repeats)
        exchange->loop_braces = 0;
    return sign == '}' && exchange->braces == 0 && exchange->repeats;
}

/* `(volatile local int *)` leaves no name to follow. Atomics take their operands so. */
static bool casts_to_volatile_local(const struct listing *listing, size_t index)
{
    size_t first;
    if (listing->items[index].sign != '*' || listing_item(listing, index + 1).sign != ')' ||
        (listing_words_before(listing, index, &first) & VOLATILE_LOCAL) != VOLATILE_LOCAL)
        return false;
    const struct symbol *callee = listing_item(listing, first - 3).symbol;
    return listing_item(listing, first - 2).sign != '=' &&
           !(callee && token_matches(callee->word, "atom*"));
}

void hazards_mark_lock_step(struct listing *listing)
{
    mark_widths(listing);
    struct exchange exchange = {0};
    for (size_t i = 0; i < listing->passage_count; i++) {
        const struct passage *passage = &listing->passages[i];
        struct exchange of_macro = {0};
        struct exchange *now = passage->kind == PASSAGE_CODE ? &exchange : &of_macro;
        for (size_t k = passage->first; k < passage->end; k++) {
            struct item *item = &listing->items[k];
            if (item->scope != now->scope)
                *now = (struct exchange){.scope = item->scope};
            if (item->scope &&
                (item->symbol ? pass_word(listing, k, now)
                              : pass_sign(item->sign, now) || casts_to_volatile_local(listing, k)))
                item->habits |= HABIT_LOCK_STEP;
        }
    }
}
