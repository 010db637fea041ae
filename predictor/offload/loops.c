#include "predictor/offload/loops.h"

#include "common/arena.h"
#include "common/lexer.h"

#include <math.h>
#include <string.h>

#define MOST_DEPTH 8
#define MOST_MACROS 64
#define LONGEST_LOOP_HEADER 32 /* tokens */

struct scanner {
    struct line_reader lines;
    const char *rest; /* of the present line */
    struct {
        struct token name;
        float value;
    } macros[MOST_MACROS];
    size_t macro_count;
    struct token scalars[SCHEDULER_SCALARS];
    size_t scalar_count;
    struct loops loops;
};

/* Returns -1 for anything but a whole number. */
static float number(struct token token)
{
    if (token.kind != TOKEN_NUMBER)
        return -1;
    return (float)strtoull(token.text, NULL, 0);
}

/* A macro that is defined twice depends on a condition: the smaller value is kept. */
static void note_macro(struct scanner *scanner, const char *line)
{
    struct token name = lexer_next_token(&line);
    line += strspn(line, " \t(");
    float value = number(lexer_next_token(&line));
    if (value < 0 || line[strspn(line, " \t)")])
        return;
    for (size_t i = 0; i < scanner->macro_count; i++) {
        if (token_same(scanner->macros[i].name, name)) {
            scanner->macros[i].value = MIN(scanner->macros[i].value, value);
            return;
        }
    }
    if (scanner->macro_count < MOST_MACROS) {
        scanner->macros[scanner->macro_count].name = name;
        scanner->macros[scanner->macro_count++].value = value;
    }
}

/* Passes over directives. */
static struct token next(struct scanner *scanner)
{
    struct token token;
    struct line line;
    while (!(token = lexer_next_token(&scanner->rest)).kind &&
           lexer_next_line(&scanner->lines, &line)) {
        struct token directive = lexer_directive(&line.text);
        if (token_is(directive, "define"))
            note_macro(scanner, line.text);
        scanner->rest = directive.kind ? "" : line.text;
    }
    return token;
}

/* Reads up to the closing parenthesis, and keeps the names of those passed by value. */
static void read_parameters(struct scanner *scanner)
{
    struct token last = {.text = ""};
    bool by_value = true;
    size_t depth = 1;
    scanner->scalar_count = 0;
    for (struct token token; depth > 0 && (token = next(scanner)).size; last = token) {
        depth = depth + token_is(token, "(") - token_is(token, ")");
        if (token_is(token, "*") || token_is(token, "[") || token_is(last, "sampler_t") ||
            (strncmp(token.text, "image", 5) == 0 && token.text[token.size - 2] == '_'))
            by_value = false;
        if (depth == 0 || (depth == 1 && token_is(token, ","))) {
            if (by_value && scanner->scalar_count < SCHEDULER_SCALARS)
                scanner->scalars[scanner->scalar_count] = last;
            scanner->scalar_count += by_value;
            by_value = true;
        }
    }
}

/* Stops after the brace that opens the kernel's body. */
static bool find_body(struct scanner *scanner, const char *name)
{
    for (struct token token; (token = next(scanner)).size;) {
        if (!token_is(token, name) || !token_is(next(scanner), "("))
            continue;
        read_parameters(scanner);
        if (token_is(next(scanner), "{"))
            return true;
    }
    return false;
}

static void multiply_by_bound(const struct scanner *scanner, struct token bound,
                              struct loop_nest *nest)
{
    for (size_t i = 0; i < MIN(scanner->scalar_count, SCHEDULER_SCALARS); i++) {
        if (token_same(scanner->scalars[i], bound)) {
            /* With more scalars than slots, this one's slot holds another's size too. */
            if (i + SCHEDULER_SCALARS >= scanner->scalar_count)
                nest->powers[i]++;
            return;
        }
    }
    float value = number(bound);
    for (size_t i = 0; i < scanner->macro_count; i++) {
        if (token_same(scanner->macros[i].name, bound))
            value = scanner->macros[i].value;
    }
    if (value >= 0)
        nest->constant *= value;
}

/* Whether the tokens spell `pattern`, in which 'w' is any one token and 'n' is 0 or 1. */
static bool matches(const struct token *tokens, size_t count, const char *pattern)
{
    if (strlen(pattern) != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        float value = number(tokens[i]);
        if (pattern[i] == 'n' ? value != 0 && value != 1
                              : pattern[i] != 'w' && tokens[i].text[0] != pattern[i])
            return false;
    }
    return true;
}

/* Reads the parentheses after `for`, and multiplies `nest` by the loop's turns if they are plain.
 */
static void read_loop_header(struct scanner *scanner, struct loop_nest *nest)
{
    static const char *const plain[] = {"=n;w<w;w++)",  "=n;w<w;++w)",  "=n;w<w;w+=n)",
                                        "=n;w<=w;w++)", "=n;w<=w;++w)", "=n;w<=w;w+=n)"};
    struct token tokens[LONGEST_LOOP_HEADER];
    size_t count = 0;
    int depth = 0;
    for (struct token token; (token = next(scanner)).size;) {
        if ((count > 0 || token_is(token, "=")) && count < ARRAY_SIZE(tokens))
            tokens[count++] = token;
        depth += token_is(token, "(") - token_is(token, ")");
        if (depth <= 0)
            break;
    }
    for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
        if (matches(tokens, count, plain[i]))
            multiply_by_bound(scanner, tokens[strrchr(plain[i], ';') - plain[i] - 1], nest);
    }
}

static void keep_nest(struct loops *loops, const struct loop_nest *nest)
{
    for (size_t i = 0; i < loops->count; i++) {
        if (memcmp(loops->nests[i].powers, nest->powers, sizeof nest->powers) == 0) {
            loops->nests[i].constant = MAX(loops->nests[i].constant, nest->constant);
            return;
        }
    }
    if (loops->count < LOOPS_MOST_NESTS)
        loops->nests[loops->count++] = *nest;
}

/* A loop ends with the first statement or block that ends at its own level of braces. */
static void read_body(struct scanner *scanner)
{
    struct {
        struct loop_nest nest;
        size_t braces;
    } open[MOST_DEPTH + 1] = {{.nest.constant = 1}};
    size_t depth = 0, braces = 1;
    for (struct token token; braces > 0 && (token = next(scanner)).size;) {
        braces = braces + token_is(token, "{") - token_is(token, "}");
        if (token_is(token, "for") && depth < MOST_DEPTH) {
            open[depth + 1] = open[depth];
            open[++depth].braces = braces;
            read_loop_header(scanner, &open[depth].nest);
            keep_nest(&scanner->loops, &open[depth].nest);
        } else if (token_is(token, ";") || token_is(token, "}")) {
            while (depth > 0 && open[depth].braces >= braces)
                depth--;
        }
    }
}

struct loops loops_find(const char *source, const char *kernel_name)
{
    struct arena arena = {0};
    struct scanner scanner = {.rest = ""};
    if (lexer_open(&scanner.lines, source, strlen(source), &arena) == 0 &&
        find_body(&scanner, kernel_name))
        read_body(&scanner);
    arena_clear(&arena);
    return scanner.loops;
}

double loops_turns(const struct loops *loops, const struct scheduler_launch *launch)
{
    double most = 0;
    for (size_t i = 0; i < loops->count; i++) {
        double turns = loops->nests[i].constant;
        for (int slot = 0; slot < SCHEDULER_SCALARS; slot++)
            turns *= pow(exp2f(launch->scalars[slot]) - 1, loops->nests[i].powers[slot]);
        most = turns > most && isfinite(turns) ? turns : most;
    }
    return most * (double)launch->work_items;
}
