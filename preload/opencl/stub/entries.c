#include "preload/opencl/stub/entries.h"

#include "preload/opencl/stub/entry_macros.h"
#include "preload/opencl/stub/front.h"

#define FAIL_STATUS return CL_INVALID_OPERATION
#define FAIL_OBJECT return fail_to_create(p1)
#define FAIL_POINTER return NULL
#define FAIL_NOTHING return

static void *fail_to_create(cl_int *status)
{
    if (status)
        *status = CL_INVALID_OPERATION;
    return NULL;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
#define X(kind, result, name, ...)                                            \
    EXPORT result name(EACH(PARAMETER, name, ##__VA_ARGS__))                  \
    {                                                                         \
        GIVE_##kind front_table()->name(EACH(ARGUMENT, name, ##__VA_ARGS__)); \
    }                                                                         \
    static result absent_##name(EACH(PARAMETER, name, ##__VA_ARGS__))         \
    {                                                                         \
        FAIL_##kind;                                                          \
    }
#include "preload/opencl/stub/entry_list.h"
#undef X
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

const struct entry entries[] = {
#define X(kind, result, name, ...) {#name, offsetof(cl_icd_dispatch, name), name, absent_##name},
#include "preload/opencl/stub/entry_list.h" /* NOLINT(readability-duplicate-include) */
#undef X
    {0},
};

const struct entry *entries_find(const char *name)
{
    for (const struct entry *entry = entries; entry->name; entry++) {
        if (strcmp(entry->name, name) == 0)
            return entry;
    }
    return NULL;
}
