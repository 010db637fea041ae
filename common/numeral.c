#include "common/numeral.h"

#include "common/text.h"

#include <errno.h>
#include <string.h>

#define DIGITS "0123456789"
#define MINUS_SIGN "\xe2\x88\x92"
#define LONGEST_NUMBER 400

/* The length of the grouping mark at `text`, if exactly three digits follow it; otherwise 0. */
static size_t grouping_length(const char *text, unsigned mark)
{
    /* A no-break space, a narrow one and a typographic apostrophe; two of them as Windows writes.
     */
    const char *const groupings[] = {mark == NUMERAL_POINT ? "," : ".",
                                     " ",
                                     "'",
                                     "\xc2\xa0",
                                     "\xe2\x80\xaf",
                                     "\xe2\x80\x99",
                                     "\xa0",
                                     "\x92"};
    for (size_t i = 0; i < ARRAY_SIZE(groupings); i++) {
        size_t length = strlen(groupings[i]);
        if (strncmp(text, groupings[i], length) == 0 && strspn(text + length, DIGITS) == 3)
            return length;
    }
    return 0;
}

int numeral_parse(const char *text, unsigned mark, double *value)
{
    if (strlen(text) > LONGEST_NUMBER)
        return -ERANGE;
    char plain[LONGEST_NUMBER + 1], *end = plain;
    if (strncmp(text, MINUS_SIGN, strlen(MINUS_SIGN)) == 0) {
        *end++ = '-';
        text += strlen(MINUS_SIGN);
    } else if (*text == '-' || *text == '+') {
        *end++ = *text++;
    }

    size_t leading = strspn(text, DIGITS);
    bool may_be_grouped = leading >= 1 && leading <= 3 && *text != '0';
    end = mempcpy(end, text, leading);
    text += leading;
    for (size_t skip; may_be_grouped && *text && (skip = grouping_length(text, mark)) > 0;) {
        end = mempcpy(end, text + skip, 3);
        text += skip + 3;
    }

    if (*text == (mark == NUMERAL_POINT ? '.' : ',')) {
        *end++ = '.';
        text++;
    } else if (*text && *text != 'e' && *text != 'E') {
        return -EINVAL;
    }
    memcpy(end, text, strlen(text) + 1);
    return text_parse_double(plain, value);
}

unsigned numeral_marks(const char *text)
{
    double value;
    return (numeral_parse(text, NUMERAL_POINT, &value) == 0 ? NUMERAL_POINT : 0U) |
           (numeral_parse(text, NUMERAL_COMMA, &value) == 0 ? NUMERAL_COMMA : 0U);
}

int numeral_parse_typed(const char *text, double *value)
{
    return numeral_parse(
        text, strchr(text, ',') && !strchr(text, '.') ? NUMERAL_COMMA : NUMERAL_POINT, value);
}

int numeral_parse_flag(const char *text, double *value)
{
    if (strchr(text, ',') && numeral_marks(text) == NUMERAL_EITHER)
        return -EINVAL;
    return numeral_parse_typed(text, value);
}
