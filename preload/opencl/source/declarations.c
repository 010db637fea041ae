#include "preload/opencl/source/declarations.h"

#include <string.h>

static void begin_statement(struct position *position)
{
    position->traits = position->words = 0;
    position->is_past_head = false;
}

static void open_brace(struct position *position)
{
    position->braces++;
    if (!position->record_braces && !position->is_past_head &&
        (position->traits & (TRAIT_RECORD | TRAIT_ENUM))) {
        position->record_braces = position->braces;
        position->traits_before_record = position->traits;
    }
    begin_statement(position);
}

static void close_brace(struct position *position)
{
    begin_statement(position);
    if (position->record_braces && position->braces == position->record_braces) {
        position->record_braces = 0;
        position->traits = position->traits_before_record;
        position->words = 1;
    }
    position->braces -= position->braces > 0;
}

static void pass_word(struct position *position, unsigned traits)
{
    position->expects_attribute = traits & TRAIT_ATTRIBUTE;
    if (position->is_past_head || position->expects_attribute)
        return;
    position->traits |= traits;
    position->words += !(traits & (TRAIT_RECORD | TRAIT_ENUM));
}

/* Returns whether the sign belongs to an attribute. */
static bool pass_parenthesis(struct position *position, char sign)
{
    bool was_in_attribute = position->attribute_parentheses;
    if (sign == '(') {
        position->parentheses++;
        if (position->expects_attribute && !was_in_attribute)
            position->attribute_parentheses = position->parentheses;
    } else if (sign == ')' && position->parentheses > 0) {
        if (position->attribute_parentheses == position->parentheses--)
            position->attribute_parentheses = 0;
    }
    position->expects_attribute = false;
    return was_in_attribute || position->attribute_parentheses;
}

/* At program scope a macro's use needs no semicolon, so a declaration may follow at once. */
static bool ends_macro_call(const struct position *position)
{
    return !position->parentheses && !position->braces && position->words == 1 &&
           (position->traits & TRAIT_MACRO);
}

bool position_advance(struct position *position, struct item item, unsigned *head)
{
    if (item.symbol && !position->attribute_parentheses)
        pass_word(position, item.symbol->traits);
    if (!item.sign || pass_parenthesis(position, item.sign))
        return false;

    *head = position->traits;
    bool names_variable =
        !position->is_past_head && position->words >= 2 && !position->record_braces &&
        !(position->traits & (TRAIT_TYPEDEF | TRAIT_OPERATOR)) && strchr("=;,[", item.sign);
    position->is_past_head |= strchr("=;,[(", item.sign) != NULL;
    position->brackets += item.sign == '[';
    position->brackets -= item.sign == ']' && position->brackets > 0;
    if (item.sign == '{')
        open_brace(position);
    else if (item.sign == '}')
        close_brace(position);
    else if (item.sign == ';' || (item.sign == ')' && ends_macro_call(position)))
        begin_statement(position);
    return names_variable;
}

void position_enter(struct position *position, struct branches *branches, enum passage_kind kind)
{
    if (kind == PASSAGE_START) {
        *position = (struct position){0};
        branches->depth = 0;
    } else if (kind == PASSAGE_IF) {
        if (branches->depth < POSITION_DEEPEST_CONDITIONAL)
            branches->starts[branches->depth] = *position;
        branches->depth++;
    } else if (kind == PASSAGE_ELSE) {
        if (branches->depth > 0 && branches->depth <= POSITION_DEEPEST_CONDITIONAL)
            *position = branches->starts[branches->depth - 1];
    } else if (kind == PASSAGE_ENDIF) {
        branches->depth -= branches->depth > 0;
    }
}
