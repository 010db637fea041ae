/* INI files as people write them: any line ends, indents, quotes, and comments after # or ;. */
#ifndef COMMON_INIFILE_H
#define COMMON_INIFILE_H

#include "common/error.h"

struct inifile_pair {
    const char *path;
    int line;
    const char *section; /* "" before the first */
    const char *name;
    const char *value;
};

/* Returns 0 or a negative errno. `error` is NULL once another fault has been found. */
typedef int inifile_visitor(void *context, const struct inifile_pair *pair, struct error *error);

/* Visits each pair of `text`, the contents of `path`, which it overwrites. The key `format`, which
 * must be 1, is not passed on. Goes on after a fault, and returns the first. */
int inifile_parse(const char *path, char *text, inifile_visitor *visit, void *context,
                  struct error *error);

#endif
