/* Files of the source tree, for tests that run in a folder of their own. */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include "common/file.h"
#include "common/text.h"
#include "tests/unit.h"

/* Returns the malloc'd text of `name`, a path from the tree's root. */
static inline char *read_fixture(const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s", getenv("EOFFLOAD_TEST_ROOT"), name);
    char *text = NULL;
    assert_int_equal(file_read(path, MIB, &text, NULL), 0);
    return text;
}

#endif
