/* Opens the library argv[1], and prints the device's name and whether a kernel ran on a server. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

#define CL(name) ((__typeof__(&name))dlsym(library, #name))

int main(int argc, char **argv)
{
    const char *source = "kernel void where(global int *out) {\n"
                         "#ifdef EOFFLOAD_WHERE\n *out = 1;\n#else\n *out = 0;\n#endif\n}";
    void *library = argc > 1 ? dlopen(argv[1], RTLD_LAZY) : NULL;
    cl_platform_id platform;
    cl_device_id device;
    char name[256] = "";
    cl_int where = -1;
    if (!library || !CL(clFinish) || dlerror() || CL(clGetPlatformIDs)(1, &platform, NULL) ||
        CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    CL(clGetDeviceInfo)(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    cl_context context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = CL(clCreateCommandQueueWithProperties)(context, device, NULL, NULL);
    cl_mem out = CL(clCreateBuffer)(context, CL_MEM_READ_WRITE, sizeof where, NULL, NULL);
    cl_program program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    CL(clBuildProgram)(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = CL(clCreateKernel)(program, "where", NULL);
    CL(clSetKernelArg)(kernel, 0, sizeof out, &out);
    CL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    CL(clEnqueueReadBuffer)(queue, out, CL_TRUE, 0, sizeof where, &where, 0, NULL, NULL);
    printf("%s: %d\n", name, where);
    return 0;
}
