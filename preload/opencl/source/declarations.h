/* Follows the outline of C declarations one item at a time, without knowing the grammar's rest. */
#ifndef PRELOAD_OPENCL_SOURCE_DECLARATIONS_H
#define PRELOAD_OPENCL_SOURCE_DECLARATIONS_H

#include "preload/opencl/source/listing.h"

/* Zeroed, it is at the start of a text. */
struct position {
    unsigned braces, parentheses, brackets;
    unsigned record_braces;         /* `braces` inside the outermost open struct, or 0 */
    unsigned attribute_parentheses; /* `parentheses` inside an open attribute, or 0 */
    bool expects_attribute;

    /* The present statement. Its head ends at the first of = ; , [ and (. */
    unsigned traits, words;
    bool is_past_head;
    unsigned traits_before_record;
};

/* Moves past `item`. Returns whether that ends a head which names a variable; `head` then has the
 * traits of its words. */
bool position_advance(struct position *position, struct item item, unsigned *head);

#define POSITION_DEEPEST_CONDITIONAL 64

/* Each branch of a conditional begins where the first one did, as each may open the same brace. */
struct branches {
    struct position starts[POSITION_DEEPEST_CONDITIONAL];
    unsigned depth;
};

/* Call at the start of every passage. */
void position_enter(struct position *position, struct branches *branches, enum passage_kind kind);

#endif
