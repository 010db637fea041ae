/* What eoffload verify found, for each kernel. */
#ifndef CLI_REPORT_VERIFY_SUMMARY_H
#define CLI_REPORT_VERIFY_SUMMARY_H

#include <jansson.h>
#include <stdio.h>

void verify_summary_print(FILE *stream, const json_t *reports);

#endif
