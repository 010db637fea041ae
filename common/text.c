#include "common/text.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

/* glibc returns a static object for this name: it cannot fail and needs no freeing. */
static locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

char *text_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    locale_t previous = uselocale(c_locale());
    int length = vasprintf(&text, format, arguments);
    uselocale(previous);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

char *text_trim(char *text)
{
    while (is_space(*text))
        text++;
    for (size_t length = strlen(text); length > 0 && is_space(text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

int text_accept_file(char *text, size_t *size)
{
    static const char mark[] = "\xef\xbb\xbf";
    if (strncmp(text, mark, strlen(mark)) == 0) {
        *size -= strlen(mark);
        memmove(text, text + strlen(mark), *size + 1);
    }
    return memchr(text, '\0', *size) ? -EILSEQ : 0;
}

char *text_make_printable(char *text)
{
    for (char *at = text; at && *at; at++) {
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = ' ';
    }
    return text;
}

char *text_printable(const char *text)
{
    return text_make_printable(strdup(text));
}

char *text_next_line(char **rest)
{
    char *line = *rest, *end = line + strcspn(line, "\r\n"), *kept = line;
    if (!*line)
        return NULL;
    /* adb turns CR LF into CR CR LF. */
    *rest = end + (strncmp(end, "\r\r\n", 3) == 0 ? 3
                   : strncmp(end, "\r\n", 2) == 0 ? 2
                                                  : *end != 0);
    for (const char *at = line; at < end; at++) {
        if (at[0] == '\xc2' && at[1] == '\xa0') {
            *kept++ = ' ';
            at++;
        } else {
            *kept++ = *at;
        }
    }
    *kept = '\0';
    return line;
}

static int fold(char c)
{
    if (c == '-' || c == ' ')
        return '_';
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static int next_of_name(const char **name)
{
    char c = *(*name)++;
    if (c == ')' || c == ']')
        c = *(*name)++;
    if (c == ' ' && (**name == '(' || **name == '['))
        ++*name;
    return c == '(' || c == '[' ? '_' : fold(c);
}

bool text_same_name(const char *a, const char *b)
{
    for (int c; (c = next_of_name(&a)) == next_of_name(&b);) {
        if (!c)
            return true;
    }
    return false;
}

int text_find_name(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++) {
        if (text_same_name(names[i], name))
            return i;
    }
    return -ENOENT;
}

#define LONGEST_NAME 48

/* Insertions, deletions, substitutions and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a), columns = strlen(b);
    if (rows > LONGEST_NAME || columns > LONGEST_NAME)
        return SIZE_MAX;
    unsigned cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (unsigned i = 0; i <= rows; i++) {
        for (unsigned j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            unsigned best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
                fold(a[i - 2]) == fold(b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *text_suggest(const char *const *names, const char *typed)
{
    const char *closest = NULL;
    size_t beat = strlen(typed) > 4 ? 3 : 2;
    for (; *names; names++) {
        size_t distance = edit_distance(*names, typed);
        if (distance < beat) {
            beat = distance;
            closest = *names;
        }
    }
    return closest;
}

static int parse_digits(const char **text, uint64_t *value)
{
    const char *start = *text;
    for (*value = 0; **text >= '0' && **text <= '9'; ++*text) {
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, **text - '0', value))
            return -ERANGE;
    }
    return *text == start ? -EINVAL : 0;
}

int text_parse_unsigned(const char *text, uint64_t *value)
{
    int result = parse_digits(&text, value);
    return result == 0 && *text ? -EINVAL : result;
}

int text_parse_double(const char *text, double *value)
{
    if (text[strspn(text, "0123456789+-.eE")])
        return -EINVAL;
    char *end;
    *value = strtod_l(text, &end, c_locale());
    if (end == text || *end)
        return -EINVAL;
    return isfinite(*value) ? 0 : -ERANGE;
}

int text_parse_bool(const char *text, bool *value)
{
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on", NULL};
    int index = text_find_name(words, text);
    if (index < 0)
        return -EINVAL;
    *value = index % 2;
    return 0;
}

int text_parse_bytes(const char *text, uint64_t *value)
{
    static const char *const units[] = {"",   "b",   "bytes", "k",  "kb",  "kib", "m",
                                        "mb", "mib", "g",     "gb", "gib", NULL};
    int result = parse_digits(&text, value);
    if (result < 0)
        return result;
    int index = text_find_name(units, text + strspn(text, " "));
    if (index < 0)
        return -EINVAL;
    return __builtin_mul_overflow(*value, UINT64_C(1) << (index / 3 * 10), value) ? -ERANGE : 0;
}

bool text_close_stream(FILE *stream)
{
    bool failed = ferror(stream);
    return fclose(stream) == 0 && !failed;
}
