/* Numbers as spreadsheets write them: 1234.5, 1234,5, 1,234.5, 1.234,5, 1 234,5 or 1'234.5. */
#ifndef COMMON_NUMERAL_H
#define COMMON_NUMERAL_H

/* Decimal marks, as a set. */
enum {
    NUMERAL_POINT = 1,
    NUMERAL_COMMA = 2,
    NUMERAL_EITHER = NUMERAL_POINT | NUMERAL_COMMA
};

/* Returns the set of decimal marks with which `text` is a finite number: none, one or either. */
unsigned numeral_marks(const char *text);

/* Reads `text` with the one decimal mark `mark`. Returns 0, -EINVAL or -ERANGE. */
int numeral_parse(const char *text, unsigned mark, double *value);

/* Reads a number that a person typed, in which a lone comma is the decimal mark. Returns the same.
 */
int numeral_parse_typed(const char *text, double *value);

/* The same, but 1,500 is refused: it may be either of two numbers. */
int numeral_parse_flag(const char *text, double *value);

#endif
