#include "tests/conformance/setup.h"

#include <stdarg.h>

static _Thread_local char activity[256] = "setting up";

void setup_describe(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(activity, sizeof activity, format, arguments);
    va_end(arguments);
}

void give_up(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", activity);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(status);
}

void check_code(cl_int code, const char *call)
{
    if (code < 0)
        give_up(EXIT_OPENCL_ERROR, "%d from %.60s", code, call);
}

void *allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        abort();
    return memory;
}

struct setup setup_create(const char *source)
{
    struct setup setup;
    cl_platform_id platform;
    cl_int code;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &setup.device, NULL));
    setup.context = clCreateContext(NULL, 1, &setup.device, NULL, NULL, &code);
    check_code(code, "clCreateContext");
    setup.program = clCreateProgramWithSource(setup.context, 1, &source, NULL, &code);
    check_code(code, "clCreateProgramWithSource");
    CHECK(clBuildProgram(setup.program, 0, NULL, NULL, NULL, NULL));
    return setup;
}

void setup_release(struct setup *setup)
{
    CHECK(clReleaseProgram(setup->program));
    CHECK(clReleaseContext(setup->context));
}
