/* Strings and numbers, whatever the locale. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include "common/macros.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Returns malloc'd text, or NULL. Numbers are written as in the C locale. */
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);

/* Cuts white space off the end in place, and returns the first character that is none. */
char *text_trim(char *text);

/* Drops the byte order mark from the NUL-terminated contents of a text file. Nothing is decoded:
 * numbers and keywords are ASCII, and labels stay the bytes that they are. Returns 0, or -EILSEQ
 * if there is a NUL among them. */
int text_accept_file(char *text, size_t *size);

/* Puts spaces for control characters, which a terminal would obey. Returns `text`, even NULL. */
char *text_make_printable(char *text);

/* The same in a malloc'd copy, or NULL. */
char *text_printable(const char *text);

/* Cuts the next line off `*rest`, whichever way it ends, or returns NULL after the last. No-break
 * spaces, as in text pasted from a web page, become plain ones. */
char *text_next_line(char **rest);

/* Ignores ASCII letter case, takes '-', '_' and ' ' as the same, and a word in brackets as just one
 * more word: "Duration (s)" is "duration_s". */
bool text_same_name(const char *a, const char *b);

/* Returns the index of `name` in the NULL-terminated `names` by text_same_name, or -ENOENT. */
int text_find_name(const char *const *names, const char *name);

/* Returns the one of the NULL-terminated `names` that `typed` may be a slip for, or NULL. */
const char *text_suggest(const char *const *names, const char *typed);

/* These take the whole text or nothing, and return 0, -EINVAL or -ERANGE. */
int text_parse_unsigned(const char *text, uint64_t *value);
int text_parse_double(const char *text, double *value); /* finite, with a decimal point */
int text_parse_bool(const char *text, bool *value);     /* 1, yes, true, on, or their opposites */
int text_parse_bytes(const char *text,
                     uint64_t *value); /* 4096, 64K, 256 MiB, 2GB: powers of 1024 */

/* Returns whether all that was written to it has arrived. */
bool text_close_stream(FILE *stream);

#endif
