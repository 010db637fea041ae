/* The pieces of a page that needs no script and fetches nothing. */
#ifndef CLI_REPORT_HTML_H
#define CLI_REPORT_HTML_H

#include <stdio.h>

void html_begin(FILE *page, const char *title);
void html_end(FILE *page);

/* Writes `before` and `after` as they are, and between them `text` as text. */
void html_text(FILE *page, const char *before, const char *text, const char *after);

/* Two amounts, stacked, over a stretch of time. */
struct bar {
    double start_s;
    double seconds;
    double amounts[2];
};

struct chart {
    const char *title;
    const char *series[2]; /* the second may be NULL */
    const struct bar *bars;
    size_t count;
    double end_s;
};

/* Charts with the same `end_s` line up. */
void html_chart(FILE *page, const struct chart *chart);

#endif
