/* What the test programs share. They are ordinary OpenCL programs, and know nothing of eoffload. */
#ifndef TESTS_CONFORMANCE_SETUP_H
#define TESTS_CONFORMANCE_SETUP_H

#include "common/macros.h"
#include "preload/opencl/api/opencl.h"

enum {
    EXIT_WRONG = 1, /* OpenCL reported success and was wrong */
    EXIT_USAGE = 2,
    EXIT_OPENCL_ERROR = 3
};

struct setup {
    cl_device_id device;
    cl_context context;
    cl_program program;
};

/* Builds `source` for the first device. */
struct setup setup_create(const char *source);
void setup_release(struct setup *setup);

/* Names what the program is doing, for the message if it has to give up. */
void setup_describe(const char *format, ...) PRINTF_LIKE(1, 2);

_Noreturn void give_up(int status, const char *format, ...) PRINTF_LIKE(2, 3);

#define CHECK(call) check_code(call, #call)
void check_code(cl_int code, const char *call);

/* Returns zeroed memory. */
void *allocate(size_t size);

#endif
