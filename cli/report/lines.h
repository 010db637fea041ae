/* Reads a report file: one JSON object for each process, alone, in lists or among other output. */
#ifndef CLI_REPORT_LINES_H
#define CLI_REPORT_LINES_H

#include "common/error.h"

#include <jansson.h>

/* Gives a new array of the objects, which may be empty. Returns 0 or a negative errno. */
int report_lines_read(const char *path, json_t **reports, struct error *error);

#endif
