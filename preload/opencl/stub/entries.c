#include "preload/opencl/stub/entries.h"

#include "common/macros.h"
#include "preload/opencl/stub/front.h"

typedef void context_callback(cl_context, void *);
typedef void error_callback(const char *, const void *, size_t, void *);
typedef void event_callback(cl_event, cl_int, void *);
typedef void memory_callback(cl_mem, void *);
typedef void native_kernel(void *);
typedef void program_callback(cl_program, void *);
typedef void svm_free_callback(cl_command_queue, cl_uint, void **, void *);

/* EACH(F, name, types...) applies F to each type and a name for it. The last is always p1. */
#define EACH_0(F, name) F##_NONE
#define EACH_1(F, name, type) F(type, p1)
#define EACH_2(F, name, type, ...) F(type, p2), EACH_1(F, name, __VA_ARGS__)
#define EACH_3(F, name, type, ...) F(type, p3), EACH_2(F, name, __VA_ARGS__)
#define EACH_4(F, name, type, ...) F(type, p4), EACH_3(F, name, __VA_ARGS__)
#define EACH_5(F, name, type, ...) F(type, p5), EACH_4(F, name, __VA_ARGS__)
#define EACH_6(F, name, type, ...) F(type, p6), EACH_5(F, name, __VA_ARGS__)
#define EACH_7(F, name, type, ...) F(type, p7), EACH_6(F, name, __VA_ARGS__)
#define EACH_8(F, name, type, ...) F(type, p8), EACH_7(F, name, __VA_ARGS__)
#define EACH_9(F, name, type, ...) F(type, p9), EACH_8(F, name, __VA_ARGS__)
#define EACH_10(F, name, type, ...) F(type, p10), EACH_9(F, name, __VA_ARGS__)
#define EACH_11(F, name, type, ...) F(type, p11), EACH_10(F, name, __VA_ARGS__)
#define EACH_12(F, name, type, ...) F(type, p12), EACH_11(F, name, __VA_ARGS__)
#define EACH_13(F, name, type, ...) F(type, p13), EACH_12(F, name, __VA_ARGS__)
#define EACH_14(F, name, type, ...) F(type, p14), EACH_13(F, name, __VA_ARGS__)
#define PICK(name, a, b, c, d, e, f, g, h, i, j, k, l, m, n, count, ...) EACH_##count
#define EACH(F, ...) \
    PICK(__VA_ARGS__, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, )(F, __VA_ARGS__)

#define PARAMETER(type, name) UNUSED type name
#define PARAMETER_NONE void
#define ARGUMENT(type, name) name
#define ARGUMENT_NONE

#define GIVE_STATUS return
#define GIVE_OBJECT return
#define GIVE_POINTER return
#define GIVE_NOTHING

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
