/* A browser's report in words. */
#ifndef CLI_BROWSER_SUMMARY_H
#define CLI_BROWSER_SUMMARY_H

#include <jansson.h>

/* `report` is one line of the report file. */
void browser_summary_print(FILE *stream, const json_t *report);

#endif
