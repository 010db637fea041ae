/* What it takes to make functions of the lines of entry_list.h. */
#ifndef PRELOAD_OPENCL_STUB_ENTRY_MACROS_H
#define PRELOAD_OPENCL_STUB_ENTRY_MACROS_H

#include "common/macros.h"
#include "preload/opencl/api/opencl.h"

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

#endif
