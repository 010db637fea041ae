/* Reports as one self-contained web page. */
#ifndef CLI_REPORT_PAGE_H
#define CLI_REPORT_PAGE_H

#include "cli/report/fields.h"

/* `by_kind` has an array of reports for each enum report_kind. */
void report_write_page(FILE *page, const char *title, json_t *const *by_kind);

#endif
