#include "common/lexer.h"

#include <errno.h>
#include <string.h>

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\v' || c == '\f';
}

static bool is_line_ending(int c)
{
    return c == '\n' || c == '\r';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
           c == '$' || (unsigned char)c >= 0x80;
}

static const char *past_line_ending(const char *at, const char *end)
{
    return at + (at[0] == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1);
}

/* Compilers allow blanks between a continuation's backslash and the line ending. */
static void skip_continuations(struct line_reader *reader)
{
    while (reader->next < reader->end && *reader->next == '\\') {
        const char *at = reader->next + 1;
        while (at < reader->end && is_blank(*at))
            at++;
        if (at == reader->end || !is_line_ending(*at))
            return;
        reader->next = past_line_ending(at, reader->end);
    }
}

/* Returns the next character, or -1 at the end. */
static inline int peek(struct line_reader *reader)
{
    if (reader->next < reader->end && *reader->next == '\\')
        skip_continuations(reader);
    return reader->next < reader->end ? (unsigned char)*reader->next : -1;
}

static bool at_line_end(struct line_reader *reader)
{
    int c = peek(reader);
    return c < 0 || is_line_ending(c);
}

static void keep(struct line_reader *reader)
{
    char c = *reader->next++;
    *reader->clean++ = (char)(c ? c : ' ');
}

static void keep_quoted(struct line_reader *reader, int quote)
{
    while (!at_line_end(reader)) {
        int c = peek(reader);
        keep(reader);
        if (c == quote)
            return;
        if (c == '\\' && !at_line_end(reader))
            keep(reader);
    }
}

/* Call behind a slash. Returns whether that began a comment. */
static bool skip_comment(struct line_reader *reader)
{
    int opener = peek(reader);
    if (opener == '/') {
        while (!at_line_end(reader))
            reader->next++;
    } else if (opener == '*') {
        reader->next++;
        for (int previous = 0, c; (c = peek(reader)) >= 0; previous = c) {
            reader->next++;
            if (previous == '*' && c == '/')
                break;
        }
    }
    return opener == '/' || opener == '*';
}

int lexer_open(struct line_reader *reader, const char *source, size_t size, struct arena *arena)
{
    bool has_byte_order_mark = size >= 3 && memcmp(source, "\xef\xbb\xbf", 3) == 0;
    *reader = (struct line_reader){
        .begin = source,
        .next = source + (has_byte_order_mark ? 3 : 0),
        .end = source + size,
        .clean = arena_allocate(arena, size + 1),
    };
    return reader->clean ? 0 : -ENOMEM;
}

bool lexer_next_line(struct line_reader *reader, struct line *line)
{
    if (reader->next == reader->end)
        return false;
    line->text = reader->clean;
    line->start = (size_t)(reader->next - reader->begin);
    for (int c; (c = peek(reader)) >= 0 && !is_line_ending(c);) {
        keep(reader);
        if (c == '"' || c == '\'')
            keep_quoted(reader, c);
        else if (c == '/' && skip_comment(reader))
            reader->clean[-1] = ' ';
    }
    *reader->clean++ = '\0';
    line->end = (size_t)(reader->next - reader->begin);
    if (reader->next < reader->end)
        reader->next = past_line_ending(reader->next, reader->end);
    return true;
}

static const char *past_number(const char *at)
{
    for (at++; is_word_character(*at) || *at == '.' ||
               ((*at == '+' || *at == '-') && strchr("eEpP", at[-1]));)
        at++;
    return at;
}

static const char *past_quoted(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote)
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

struct token lexer_next_token(const char **text)
{
    const char *at = *text;
    while (is_blank(*at))
        at++;
    struct token token = {.text = at, .after_space = at != *text};
    if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1]))) {
        token.kind = TOKEN_NUMBER;
        at = past_number(at);
    } else if (is_word_character(*at)) {
        token.kind = TOKEN_WORD;
        while (is_word_character(*at))
            at++;
    } else if (*at == '"' || *at == '\'') {
        token.kind = TOKEN_QUOTED;
        at = past_quoted(at);
    } else if (at[0] == '#' && at[1] == '#') {
        token.kind = TOKEN_PASTE;
        at += 2;
    } else if (*at) {
        token.kind = TOKEN_SIGN;
        at++;
    }
    token.size = (size_t)(at - token.text);
    *text = at;
    return token;
}

struct token lexer_directive(const char **text)
{
    const char *at = *text;
    while (is_blank(*at))
        at++;
    if (at[0] != '#' && !(at[0] == '%' && at[1] == ':'))
        return (struct token){.text = at};
    *text = at + (at[0] == '#' ? 1 : 2);
    return lexer_next_token(text);
}

bool token_is(struct token token, const char *text)
{
    return strncmp(token.text, text, token.size) == 0 && text[token.size] == '\0';
}

bool token_same(struct token a, struct token b)
{
    return a.size == b.size && memcmp(a.text, b.text, a.size) == 0;
}

static bool matches(struct token token, const char *pattern, size_t size)
{
    bool any_start = pattern[0] == '*', any_end = pattern[size - 1] == '*';
    pattern += any_start;
    size -= (size_t)(any_start + any_end);
    if (token.size < size || (token.size > size && !any_start && !any_end))
        return false;
    if (any_start && any_end)
        return memmem(token.text, token.size, pattern, size);
    return memcmp(token.text + (any_start ? token.size - size : 0), pattern, size) == 0;
}

bool token_matches(struct token token, const char *patterns)
{
    for (size_t size; (size = strcspn(patterns, " ")); patterns += size + (patterns[size] == ' ')) {
        if (matches(token, patterns, size))
            return true;
    }
    return false;
}
