#include "preload/opencl/source/declarations.h"
#include "preload/opencl/source/hazards.h"

#include <string.h>

/* Predefined macros that follow an extension. */
static const struct {
    const char *extension, *macros;
} features[] = {
    {"cl_khr_fp64", "__opencl_c_fp64 FP_FAST_FMA DBL_MAX DBL_EPSILON M_PI"},
    {"cl_khr_fp16", "__opencl_c_fp16 FP_FAST_FMA_HALF HALF_MAX HALF_EPSILON"},
};

#define ADDRESS_MACROS                                                                  \
    "__LP64__ _LP64 __ILP32__ __SIZEOF_POINTER__ __SIZEOF_SIZE_T__ __POINTER_WIDTH__ "  \
    "__SIZE_WIDTH__ __SIZE_MAX__ __SPIR32__ __SPIR64__ __x86_64__ __aarch64__ __arm__ " \
    "__i386__ POCL_DEVICE_ADDRESS_BITS"

struct search {
    struct listing *listing;
    bool address_bits_differ;
    struct position position;
    struct branches branches;
    unsigned varying_depth; /* of the outermost open conditional that the devices decide apart */
};

static bool lists(const char *words, struct token wanted)
{
    for (struct token word; (word = lexer_next_token(&words)).kind;) {
        if (token_same(word, wanted))
            return true;
    }
    return false;
}

/* Marks those of `words` that the program uses and `except` lacks. Returns whether there are any.
 */
static bool mark_varying(struct listing *listing, const char *words, const char *except)
{
    bool any = false;
    for (struct token word; (word = lexer_next_token(&words)).kind;) {
        struct symbol *symbol = symbols_find(&listing->symbols, word);
        if (symbol && !lists(except, word)) {
            listing_mark(listing, symbol, TRAIT_VARIES);
            any = true;
        }
    }
    return any;
}

static bool mark_extensions(struct listing *listing, const char *here, const char *there)
{
    bool any = mark_varying(listing, here, there);
    any |= mark_varying(listing, there, here);
    for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
        struct token extension = lexer_next_token(&(const char *){features[i].extension});
        if (lists(here, extension) != lists(there, extension))
            any |= mark_varying(listing, features[i].macros, "");
    }
    return any;
}

/* The item at `index`, or a blank one outside the passage. */
static struct item item_at(const struct search *search, const struct passage *passage, size_t index)
{
    bool is_inside = index >= passage->first && index < passage->end;
    return is_inside ? search->listing->items[index] : (struct item){0};
}

static unsigned passage_traits(const struct search *search, const struct passage *passage)
{
    unsigned traits = 0;
    for (size_t i = passage->first; i < passage->end; i++)
        traits |= item_traits(search->listing->items[i]);
    return traits;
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

/* Whether an item helps to shape a type or a kernel's parameters. */
static bool shapes_data(struct item item, const struct position *position)
{
    unsigned traits = position->traits | item_traits(item);
    return position->record_braces || (traits & TRAIT_TYPEDEF) ||
           ((position->traits & TRAIT_KERNEL) && position->parentheses &&
            !position->attribute_parentheses);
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
        struct item item = search->listing->items[i];
        bool varies = search->varying_depth || (item_traits(item) & TRAIT_VARIES);
        if ((varies && shapes_data(item, position)) ||
            (search->address_bits_differ && exposes_address_size(search, passage, i, position)))
            return true;
        /* A type that varies, behind a pointer. */
        if ((item_traits(item) & TRAIT_VARIES) && (item_traits(item) & TRAIT_TYPE) &&
            item_at(search, passage, i + 1).sign == '*')
            return true;
        learn_typedef(search, passage, i, position);
        position_advance(position, item, &(unsigned){0});
    }
    return false;
}

static bool search_passage(struct search *search, const struct passage *passage)
{
    position_enter(&search->position, &search->branches, passage->kind);
    if (search->varying_depth > search->branches.depth)
        search->varying_depth = 0;
    switch (passage->kind) {
    case PASSAGE_CODE:
        return search_items(search, passage, &search->position);
    case PASSAGE_DEFINE:
        if (search->varying_depth || (passage_traits(search, passage) & TRAIT_VARIES))
            listing_mark(search->listing, passage->macro, TRAIT_VARIES);
        return search_items(search, passage, &(struct position){0});
    case PASSAGE_INCLUDE:
        return search->varying_depth;
    case PASSAGE_IF:
    case PASSAGE_ELSE:
        if (!search->varying_depth && (passage_traits(search, passage) & TRAIT_VARIES))
            search->varying_depth = search->branches.depth;
        return false;
    default:
        return false;
    }
}

static bool search_listing(struct listing *listing, const struct device_traits *here,
                           const struct device_traits *there)
{
    struct search search = {.listing = listing,
                            .address_bits_differ = here->address_bits != there->address_bits};
    if (!mark_extensions(listing, here->extensions, there->extensions) &&
        !search.address_bits_differ)
        return false;
    if (search.address_bits_differ)
        mark_varying(listing, ADDRESS_MACROS, "");
    /* Headers are listed apart from where they are included, so a use may precede its cause. */
    do {
        listing->has_learned = false;
        listing_inherit(listing);
        for (size_t i = 0; i < listing->passage_count; i++) {
            if (search_passage(&search, &listing->passages[i]))
                return true;
        }
    } while (listing->has_learned);
    return false;
}

bool hazards_layout_differs(const struct recipe *recipe, const struct device_traits *here,
                            const struct device_traits *there)
{
    if (here->little_endian != there->little_endian)
        return true;
    if (here->address_bits == there->address_bits &&
        strcmp(here->extensions, there->extensions) == 0)
        return false;
    for (size_t i = 0; i < recipe->input_count; i++) {
        if (hazards_layout_differs(recipe->inputs[i], here, there))
            return true;
    }
    if (recipe->step == RECIPE_LINK)
        return false;
    if (recipe->is_il)
        return here->address_bits != there->address_bits;
    struct listing *listing = listing_create(recipe);
    bool differs = !listing || search_listing(listing, here, there);
    listing_free(listing);
    return differs;
}
