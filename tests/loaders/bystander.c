/* Has no OpenCL, and prints what it can learn by asking for it. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

#pragma weak clGetPlatformIDs

static void ask(const char *label, void *handle, const char *name)
{
    const void *found = dlsym(handle, name);
    printf("%s %s: %s, %s\n", label, name, found ? "found" : "absent",
           dlerror() ? "an error" : "no error");
}

int main(void)
{
    cl_uint count = 0;
    if (clGetPlatformIDs)
        clGetPlatformIDs(0, NULL, &count);
    printf("%u platforms\n", count);
    ask("default", RTLD_DEFAULT, "clGetPlatformIDs");
    ask("self", dlopen(NULL, RTLD_LAZY), "clFinish");
    ask("libm", dlopen("libm.so.6", RTLD_LAZY), "clFinish");
    ask("default", RTLD_DEFAULT, "clock");
    ask("default", RTLD_DEFAULT, "made_up");
    return 0;
}
