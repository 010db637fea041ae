#include "preload/opencl/source/macros.h"

#include <errno.h>

enum truth {
    NO,
    YES,
    MAYBE
};

struct branch {
    bool has_ended;
};

/* From an #if to its #endif. */
struct conditional {
    struct conditional *outer;
    enum truth earlier_branch_taken;
    enum truth taken;
    struct branch *branch; /* its own if `taken` is MAYBE, else the outer one's */
};

static enum truth negate(enum truth truth)
{
    return truth == MAYBE ? MAYBE : truth == NO ? YES : NO;
}

static enum truth both(enum truth a, enum truth b)
{
    return a == NO || b == NO ? NO : a == YES ? b : MAYBE;
}

static enum truth either(enum truth a, enum truth b)
{
    return negate(both(negate(a), negate(b)));
}

bool macros_skipping(const struct macros *macros)
{
    return macros->conditional && macros->conditional->taken == NO;
}

/* Whether a compiler that reaches the present line must have seen it, which hides earlier ones. */
static bool is_certain(const struct macro *macro)
{
    return !macro->is_optional && !(macro->branch && macro->branch->has_ended);
}

static const struct macro *latest(const struct macros *macros, struct token name)
{
    const struct symbol *symbol = symbols_find(&macros->symbols, name);
    return symbol ? symbol->macro : NULL;
}

const struct macro *macros_next_candidate(const struct macros *macros, struct token name,
                                          const struct macro *previous)
{
    const struct macro *macro = previous;
    do {
        macro = !macro ? latest(macros, name) : is_certain(macro) ? NULL : macro->earlier;
    } while (macro && !macro->text);
    return macro;
}

static int record(struct macros *macros, const char *text, bool defines, bool is_optional)
{
    struct symbol *symbol = symbols_add(&macros->symbols, lexer_next_token(&text), macros->arena);
    struct macro *macro = arena_allocate(macros->arena, sizeof *macro);
    if (!symbol || !macro)
        return -ENOMEM;
    *macro = (struct macro){
        .earlier = symbol->macro,
        .branch = macros->conditional ? macros->conditional->branch : NULL,
        .text = defines ? text : NULL,
        .is_optional = is_optional,
    };
    /* Whatever the same branch said before can no longer be in force. */
    while (!is_optional && macro->earlier && macro->earlier->branch == macro->branch)
        macro->earlier = macro->earlier->earlier;
    symbol->macro = macro;
    return 0;
}

int macros_define(struct macros *macros, const char *text, bool is_optional)
{
    return record(macros, text, true, is_optional);
}

int macros_undefine(struct macros *macros, const char *text)
{
    return record(macros, text, false, false);
}

static enum truth is_defined(const struct macros *macros, struct token name)
{
    const struct macro *first = latest(macros, name);
    for (const struct macro *macro = first; macro; macro = macro->earlier) {
        if (!macro->text != !first->text)
            break;
        if (is_certain(macro))
            return macro->text ? YES : NO;
    }
    return MAYBE;
}

/* Decides `0`, `1`, `defined NAME` and a macro that is 0 or 1, each with or without a `!`. */
static enum truth evaluate(const struct macros *macros, const char *text)
{
    struct token token = lexer_next_token(&text);
    bool is_negated = token_is(token, "!");
    if (is_negated)
        token = lexer_next_token(&text);
    enum truth truth;
    if (token_is(token, "defined")) {
        struct token name = lexer_next_token(&text);
        if (token_is(name, "(")) {
            name = lexer_next_token(&text);
            lexer_next_token(&text);
        }
        truth = is_defined(macros, name);
    } else {
        const struct macro *macro = latest(macros, token);
        if (macro && macro->text && is_certain(macro)) {
            const char *body = macro->text;
            token = lexer_next_token(&body);
            if (lexer_next_token(&body).kind != TOKEN_END)
                return MAYBE;
        }
        truth = token_is(token, "0") ? NO : token_is(token, "1") ? YES : MAYBE;
    }
    if (lexer_next_token(&text).kind != TOKEN_END)
        return MAYBE;
    return is_negated ? negate(truth) : truth;
}

/* A guard or a default: no compiler predefines a name that a program treats in this way. */
static bool defines_new_name(const struct macros *macros, struct token name, const char *line)
{
    if (latest(macros, name) || !token_is(lexer_directive(&line), "define"))
        return false;
    return token_same(lexer_next_token(&line), name);
}

static void end_branch(struct conditional *conditional)
{
    if (conditional->branch &&
        (!conditional->outer || conditional->branch != conditional->outer->branch))
        conditional->branch->has_ended = true;
}

static int begin_branch(struct macros *macros, enum truth condition)
{
    struct conditional *conditional = macros->conditional;
    if (!conditional)
        return 0;
    end_branch(conditional);
    conditional->taken = both(negate(conditional->earlier_branch_taken), condition);
    conditional->earlier_branch_taken = either(conditional->earlier_branch_taken, condition);
    if (conditional->taken != MAYBE) {
        conditional->branch = conditional->outer ? conditional->outer->branch : NULL;
        return 0;
    }
    conditional->branch = arena_allocate(macros->arena, sizeof *conditional->branch);
    return conditional->branch ? 0 : -ENOMEM;
}

static int begin_conditional(struct macros *macros, enum truth condition)
{
    struct conditional *conditional = arena_allocate(macros->arena, sizeof *conditional);
    if (!conditional)
        return -ENOMEM;
    conditional->outer = macros->conditional;
    conditional->earlier_branch_taken = macros_skipping(macros) ? YES : NO;
    macros->conditional = conditional;
    return begin_branch(macros, condition);
}

int macros_follow(struct macros *macros, const char *line, const char *next_line)
{
    struct token directive = lexer_directive(&line);
    if (token_is(directive, "if"))
        return begin_conditional(macros, evaluate(macros, line));
    if (token_is(directive, "ifdef"))
        return begin_conditional(macros, is_defined(macros, lexer_next_token(&line)));
    if (token_is(directive, "ifndef")) {
        struct token name = lexer_next_token(&line);
        bool is_new = defines_new_name(macros, name, next_line);
        return begin_conditional(macros, is_new ? YES : negate(is_defined(macros, name)));
    }
    if (token_is(directive, "elif"))
        return begin_branch(macros, evaluate(macros, line));
    if (token_is(directive, "elifdef") || token_is(directive, "elifndef"))
        return begin_branch(macros, MAYBE);
    if (token_is(directive, "else"))
        return begin_branch(macros, YES);
    if (token_is(directive, "endif") && macros->conditional) {
        end_branch(macros->conditional);
        macros->conditional = macros->conditional->outer;
    }
    if (macros_skipping(macros))
        return 0;
    if (token_is(directive, "define"))
        return macros_define(macros, line, false);
    return token_is(directive, "undef") ? macros_undefine(macros, line) : 0;
}
