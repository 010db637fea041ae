/* Usage: app_kernels OPTIONS SOURCE...
 * Runs each kernel of each source over one work-group of 32, on a buffer of zeros, and prints its
 * name and the buffer's first two longs. */
#include "tests/layer/rig.h"

#define MOST_KERNELS 16

static void show(const struct rig *rig, cl_kernel kernel)
{
    char name[64];
    cl_long out[32] = {0};
    const size_t size = ARRAY_SIZE(out);
    cl_mem buffer = rig_buffer(rig, CL_MEM_COPY_HOST_PTR, sizeof out, out);
    OK(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL));
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueNDRangeKernel(rig->queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(rig->queue, buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL));
    printf("%s %jd %jd\n", name, (intmax_t)out[0], (intmax_t)out[1]);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseKernel(kernel));
}

int main(int argc, char **argv)
{
    struct rig rig;
    rig_open(&rig);
    for (int i = 2; i < argc; i++) {
        cl_program program = rig_build(&rig, argv[i], argv[1]);
        cl_kernel kernels[MOST_KERNELS];
        cl_uint count;
        OK(clCreateKernelsInProgram(program, MOST_KERNELS, kernels, &count));
        for (cl_uint k = 0; k < count; k++)
            show(&rig, kernels[k]);
        OK(clReleaseProgram(program));
    }
    rig_close(&rig);
    return 0;
}
