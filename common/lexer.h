/* OpenCL C as its preprocessor sees it: logical lines, and the tokens in them. */
#ifndef COMMON_LEXER_H
#define COMMON_LEXER_H

#include "common/arena.h"

#include <stdbool.h>

struct line_reader {
    const char *begin, *next, *end;
    char *clean;
};

struct line {
    const char *text;  /* continuations joined, comments blanked; lasts as long as the arena */
    size_t start, end; /* where it was in the source, without its line ending */
};

/* Returns 0 or -ENOMEM. */
int lexer_open(struct line_reader *reader, const char *source, size_t size, struct arena *arena);

bool lexer_next_line(struct line_reader *reader, struct line *line);

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_QUOTED,
    TOKEN_PASTE, /* ## */
    TOKEN_SIGN   /* any other single character */
};

struct token {
    const char *text;
    size_t size;
    enum token_kind kind;
    bool after_space;
};

/* Takes the next token of a line's text. */
struct token lexer_next_token(const char **text);

/* If the line is a directive, returns its name and leaves `*text` behind that; else TOKEN_END. */
struct token lexer_directive(const char **text);

bool token_is(struct token token, const char *text);
bool token_same(struct token a, struct token b);

/* `patterns` are parted by spaces. Each may begin or end with a star, which stands for anything. */
bool token_matches(struct token token, const char *patterns);

#endif
