#include "preload/opencl/source/expansion.h"

#include "common/macros.h"

#include <errno.h>
#include <string.h>

#define MOST_ATTEMPTS 64
#define MOST_CHOICES 16
#define MOST_PARAMETERS 32
#define DEEPEST_ARGUMENT 32
#define ATTEMPT_BYTES MIB

/* The macros that a token came out of, which it cannot call again. */
struct origin {
    const struct origin *outer;
    const struct macro *macro;
};

struct piece {
    struct piece *next;
    struct token token;
    const struct origin *origin;
};

struct sequence {
    struct piece *first, *last;
};

struct call {
    size_t count;
    bool is_variadic;
    struct token parameters[MOST_PARAMETERS];
    struct sequence arguments[MOST_PARAMETERS];
};

struct expander {
    const struct macros *macros;
    struct arena scratch;
    size_t bytes_left;
    unsigned depth;
    int error; /* once set, everything below does nothing */

    /* The definition taken for each macro that has several. */
    struct {
        struct token name;
        const struct macro *macro;
    } choices[MOST_CHOICES];
    size_t choice_count;
};

static void *allocate(struct expander *expander, size_t size)
{
    if (!expander->error && size > expander->bytes_left)
        expander->error = -ENOTSUP;
    if (expander->error)
        return NULL;
    expander->bytes_left -= size;
    void *memory = arena_allocate(&expander->scratch, size);
    if (!memory)
        expander->error = -ENOMEM;
    return memory;
}

static void append(struct expander *expander, struct sequence *sequence, struct token token,
                   const struct origin *origin)
{
    struct piece *piece = allocate(expander, sizeof *piece);
    if (!piece)
        return;
    *piece = (struct piece){.token = token, .origin = origin};
    *(sequence->last ? &sequence->last->next : &sequence->first) = piece;
    sequence->last = piece;
}

static const struct macro *choose(struct expander *expander, struct token name)
{
    const struct macro *macro = macros_next_candidate(expander->macros, name, NULL);
    if (!macro || !macros_next_candidate(expander->macros, name, macro))
        return macro;
    for (size_t i = 0; i < expander->choice_count; i++) {
        if (token_same(expander->choices[i].name, name))
            return expander->choices[i].macro;
    }
    if (expander->choice_count == MOST_CHOICES) {
        expander->error = -ENOTSUP;
        return NULL;
    }
    /* The name may lie in the scratch arena, which does not last to the next attempt. */
    expander->choices[expander->choice_count].name =
        symbols_find(&expander->macros->symbols, name)->word;
    expander->choices[expander->choice_count++].macro = macro;
    return macro;
}

static bool choose_differently(struct expander *expander)
{
    for (; expander->choice_count > 0; expander->choice_count--) {
        size_t last = expander->choice_count - 1;
        expander->choices[last].macro = macros_next_candidate(
            expander->macros, expander->choices[last].name, expander->choices[last].macro);
        if (expander->choices[last].macro)
            return true;
    }
    return false;
}

/* The text of a sequence. With `quote`, as the # operator gives it. */
static struct token spell(struct expander *expander, const struct piece *first, bool quote)
{
    size_t size = sizeof "\"\"";
    for (const struct piece *piece = first; piece; piece = piece->next)
        size += 2 * piece->token.size + 1;
    char *text = allocate(expander, size);
    if (!text)
        return (struct token){.text = ""};
    char *end = stpcpy(text, quote ? "\"" : "");
    for (const struct piece *piece = first; piece; piece = piece->next) {
        if (piece != first && piece->token.after_space)
            *end++ = ' ';
        for (size_t i = 0; i < piece->token.size; i++) {
            if (quote && piece->token.kind == TOKEN_QUOTED && strchr("\"\\", piece->token.text[i]))
                *end++ = '\\';
            *end++ = piece->token.text[i];
        }
    }
    end = stpcpy(end, quote ? "\"" : "");
    return (struct token){.text = text, .size = (size_t)(end - text), .kind = TOKEN_QUOTED};
}

static void paste(struct expander *expander, struct token *left, struct token right)
{
    char *text = allocate(expander, left->size + right.size + 1);
    if (!text)
        return;
    memcpy(mempcpy(text, left->text, left->size), right.text, right.size);
    left->text = text;
    left->size += right.size;
}

/* Returns the body that follows the list. */
static const char *read_parameters(struct expander *expander, const char *text, struct call *call)
{
    struct token previous = lexer_next_token(&text), token;
    for (; (token = lexer_next_token(&text)).kind && !token_is(token, ")"); previous = token) {
        bool is_dot = token_is(token, ".");
        bool is_unnamed_rest = is_dot && !call->is_variadic && previous.kind != TOKEN_WORD;
        call->is_variadic |= is_dot;
        if (token.kind != TOKEN_WORD && !is_unnamed_rest)
            continue;
        if (call->count == MOST_PARAMETERS)
            expander->error = -ENOTSUP;
        else
            call->parameters[call->count++] =
                is_dot ? lexer_next_token(&(const char *){"__VA_ARGS__"}) : token;
    }
    return text;
}

/* Returns the closing parenthesis, or NULL if this is no call. */
static struct piece *read_arguments(struct expander *expander, const struct piece *opening,
                                    struct call *call)
{
    if (!opening || !token_is(opening->token, "("))
        return NULL;
    size_t index = 0, depth = 0;
    for (struct piece *piece = opening->next; piece; piece = piece->next) {
        if (token_is(piece->token, ")") && depth-- == 0)
            return piece;
        depth += token_is(piece->token, "(");
        if (depth == 0 && token_is(piece->token, ",") && index + 1 < call->count)
            index++;
        else
            append(expander, &call->arguments[index], piece->token, piece->origin);
    }
    return NULL;
}

static const struct sequence *argument_for(const struct call *call, struct token name)
{
    for (size_t i = 0; i < call->count; i++) {
        if (token_same(call->parameters[i], name))
            return &call->arguments[i];
    }
    return NULL;
}

static struct sequence expand(struct expander *expander, const struct piece *piece);

/* Takes one token of a body, or a # and its parameter, and returns what stands in its place. */
static const struct piece *take_operand(struct expander *expander, const struct call *call,
                                        struct token token, const char **body, bool follows_paste)
{
    const char *rest = *body;
    struct token next = lexer_next_token(&rest);
    const struct sequence *argument = argument_for(call, token);
    if (argument && (follows_paste || next.kind == TOKEN_PASTE))
        return argument->first;
    if (argument)
        return expand(expander, argument->first).first;
    if (token_is(token, "#") && (argument = argument_for(call, next))) {
        token = spell(expander, argument->first, true);
        *body = rest;
    }
    struct sequence single = {0};
    append(expander, &single, token, NULL);
    return single.first;
}

static struct sequence substitute(struct expander *expander, const char *body,
                                  const struct call *call, const struct origin *origin)
{
    struct sequence result = {0};
    bool follows_paste = false, has_left_operand = false;
    for (struct token token; !expander->error && (token = lexer_next_token(&body)).kind;) {
        if (token.kind == TOKEN_PASTE) {
            follows_paste = true;
            continue;
        }
        const struct piece *first = take_operand(expander, call, token, &body, follows_paste);
        bool pastes = follows_paste && has_left_operand;
        for (const struct piece *piece = first; piece; piece = piece->next) {
            struct token copy = piece->token;
            if (piece == first)
                copy.after_space = token.after_space;
            if (piece == first && pastes && result.last)
                paste(expander, &result.last->token, copy);
            else
                append(expander, &result, copy, origin);
        }
        has_left_operand = first || pastes;
        follows_paste = false;
    }
    return result;
}

/* If `*cursor` begins a macro's use, moves it to the replacement, which the rest follows. */
static bool replace(struct expander *expander, const struct piece **cursor)
{
    const struct piece *name = *cursor, *last = name;
    const struct macro *macro =
        name->token.kind == TOKEN_WORD ? choose(expander, name->token) : NULL;
    for (const struct origin *origin = name->origin; origin && macro; origin = origin->outer) {
        if (origin->macro == macro)
            return false;
    }
    struct call *call = macro ? allocate(expander, sizeof *call) : NULL;
    struct origin *origin = call ? allocate(expander, sizeof *origin) : NULL;
    if (!origin)
        return false;

    const char *body = macro->text;
    if (*body == '(') {
        body = read_parameters(expander, body, call);
        if (!(last = read_arguments(expander, name->next, call)))
            return false;
    }
    *origin = (struct origin){.outer = last->origin, .macro = macro};
    struct sequence result = substitute(expander, body, call, origin);
    if (result.first) {
        result.first->token.after_space = name->token.after_space;
        result.last->next = last->next;
    }
    *cursor = result.first ? result.first : last->next;
    return true;
}

static struct sequence expand(struct expander *expander, const struct piece *piece)
{
    struct sequence result = {0};
    if (++expander->depth > DEEPEST_ARGUMENT)
        expander->error = -ENOTSUP;
    while (piece && !expander->error) {
        if (!replace(expander, &piece)) {
            append(expander, &result, piece->token, piece->origin);
            piece = piece->next;
        }
    }
    expander->depth--;
    return result;
}

static int attempt(struct expander *expander, const char *text, struct expansion **first)
{
    struct sequence input = {0};
    expander->bytes_left = ATTEMPT_BYTES;
    for (struct token token; (token = lexer_next_token(&text)).kind;)
        append(expander, &input, token, NULL);
    struct token output = spell(expander, expand(expander, input.first).first, false);

    struct arena *arena = expander->macros->arena;
    struct expansion *expansion = arena_allocate(arena, sizeof *expansion);
    const char *copy = arena_copy(arena, output.text, output.size);
    arena_clear(&expander->scratch);
    if (!expansion || !copy)
        return -ENOMEM;
    *expansion = (struct expansion){.next = *first, .text = copy};
    *first = expansion;
    return expander->error;
}

int expansion_list(const struct macros *macros, const char *text, struct expansion **first)
{
    struct expander expander = {.macros = macros};
    *first = NULL;
    for (int i = 0; i < MOST_ATTEMPTS; i++) {
        int result = attempt(&expander, text, first);
        if (result < 0 || !choose_differently(&expander))
            return result;
    }
    return -ENOTSUP;
}
