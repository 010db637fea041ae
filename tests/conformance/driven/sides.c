/* Work that shares nothing with the state of main.c. */
#include "tests/conformance/driven/driven.h"

#define BIG_COUNT (MIB / sizeof(cl_uint))
#define MOST_BUFFERS 64

static cl_mem scattered[MOST_BUFFERS];
static unsigned scattered_count;

static cl_uint noise(cl_uint index, cl_uint salt)
{
    cl_uint value = (index + salt) * 2654435761u;
    return (value ^ value >> 15) * 2246822519u;
}

static cl_int fill_with_noise(cl_command_queue on, cl_mem buffer, size_t count, cl_uint salt)
{
    cl_int code;
    cl_kernel kernel = clCreateKernel(setup.program, "noise", &code);
    if (!kernel)
        return code;
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CHECK(clSetKernelArg(kernel, 1, sizeof salt, &salt));
    code = clEnqueueNDRangeKernel(on, kernel, 1, NULL, &count, &(size_t){GROUP}, 0, NULL, NULL);
    CHECK(clReleaseKernel(kernel));
    return code;
}

static cl_int check_noise(cl_command_queue on, cl_mem buffer, size_t count, cl_uint salt)
{
    AUTO_FREE cl_uint *found = allocate(count * sizeof *found);
    cl_int code =
        clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, count * sizeof *found, found, 0, NULL, NULL);
    for (cl_uint i = 0; i < count; i++)
        verdict = found[i] == noise(i, salt) ? verdict : "wrong";
    return code;
}

/* Makes more buffers of a MiB, which a kernel fills. */
static cl_int do_scatter(unsigned count)
{
    cl_int code = CL_SUCCESS;
    for (; count-- > 0 && code == CL_SUCCESS && scattered_count < MOST_BUFFERS; scattered_count++) {
        scattered[scattered_count] = clCreateBuffer(setup.context, 0, MIB, NULL, &code);
        if (code == CL_SUCCESS)
            code = fill_with_noise(queue, scattered[scattered_count], BIG_COUNT, scattered_count);
    }
    return code;
}

/* Writes the first of them so many times, with what it has. */
static cl_int do_pour(unsigned count)
{
    AUTO_FREE cl_uint *values = allocate(MIB);
    for (cl_uint i = 0; i < BIG_COUNT; i++)
        values[i] = noise(i, 0);
    cl_int code = CL_SUCCESS;
    while (count-- > 0 && code == CL_SUCCESS)
        code = clEnqueueWriteBuffer(queue, scattered[0], CL_TRUE, 0, MIB, values, 0, NULL, NULL);
    return code;
}

/* Checks and releases them. */
static cl_int do_gather(UNUSED unsigned count)
{
    cl_int code = CL_SUCCESS;
    while (scattered_count > 0 && code == CL_SUCCESS) {
        scattered_count--;
        code = check_noise(queue, scattered[scattered_count], BIG_COUNT, scattered_count);
        CHECK(clReleaseMemObject(scattered[scattered_count]));
    }
    return code;
}

/* Maps 64 bytes of the first, with these flags. */
static cl_int do_peek(unsigned flags)
{
    cl_int code;
    cl_uint *shown =
        clEnqueueMapBuffer(queue, scattered[0], CL_TRUE, flags, 0, 64, 0, NULL, NULL, &code);
    if (code != CL_SUCCESS)
        return code;
    verdict = shown[15] == noise(15, 0) ? "ok" : "wrong";
    return clEnqueueUnmapMemObject(queue, scattered[0], shown, 0, NULL, NULL);
}

/* Makes, uses and releases a kernel, a sub-buffer, and a buffer of a MiB that is mapped. */
static cl_int do_litter(unsigned rounds)
{
    while (rounds-- > 0) {
        cl_int code;
        cl_mem whole = clCreateBuffer(setup.context, 0, MIB, NULL, NULL);
        cl_mem view = clCreateSubBuffer(scattered[0], 0, CL_BUFFER_CREATE_TYPE_REGION,
                                        &(cl_buffer_region){0, 64}, NULL);
        CHECK(fill_with_noise(queue, whole, BIG_COUNT, 1));
        CHECK(clEnqueueCopyBuffer(queue, view, whole, 0, 0, 64, 0, NULL, NULL));
        cl_uint *shown =
            clEnqueueMapBuffer(queue, whole, CL_TRUE, CL_MAP_READ, 0, MIB, 0, NULL, NULL, &code);
        if (code != CL_SUCCESS)
            return code;
        verdict = shown[15] == noise(15, 0) && shown[16] == noise(16, 1) ? verdict : "wrong";
        CHECK(clEnqueueUnmapMemObject(queue, whole, shown, 0, NULL, NULL));
        CHECK(clReleaseMemObject(view));
        CHECK(clReleaseMemObject(whole));
    }
    return CL_SUCCESS;
}

static cl_int write_noise(cl_command_queue on, cl_mem buffer, cl_uint salt)
{
    cl_uint values[GROUP];
    for (cl_uint i = 0; i < GROUP; i++)
        values[i] = noise(i, salt);
    return clEnqueueWriteBuffer(on, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
}

static cl_int run_beside(unsigned rounds, cl_int (*fill)(cl_command_queue, cl_mem, cl_uint))
{
    cl_int code, status;
    cl_command_queue other = clCreateCommandQueue(setup.context, setup.device, 0, &code);
    cl_mem buffer = clCreateBuffer(setup.context, 0, GROUP * sizeof(cl_uint), NULL, &code);
    while (rounds-- > 0 && code == CL_SUCCESS && (code = fill(other, buffer, rounds)) == CL_SUCCESS)
        code = check_noise(other, buffer, GROUP, rounds);
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseCommandQueue(other));
    CHECK(clGetEventInfo(last_event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                         NULL));
    verdict = status > CL_COMPLETE ? verdict : "too late";
    return code;
}

static cl_int launch_noise(cl_command_queue on, cl_mem buffer, cl_uint salt)
{
    return fill_with_noise(on, buffer, GROUP, salt);
}

/* Rounds on another queue, which must end before the last launch does. */
static cl_int do_launch_beside(unsigned rounds)
{
    return run_beside(rounds, launch_noise);
}

static cl_int do_write_beside(unsigned rounds)
{
    return run_beside(rounds, write_noise);
}

static cl_int do_new_queue(UNUSED unsigned count)
{
    cl_int code;
    CHECK(clReleaseCommandQueue(queue));
    queue = clCreateCommandQueue(setup.context, setup.device, 0, &code);
    return code;
}

static cl_int do_build(UNUSED unsigned count)
{
    const char *source = "kernel void nothing(int number) {}";
    cl_program program = clCreateProgramWithSource(setup.context, 1, &source, NULL, NULL);
    cl_int code = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    size_t size;
    if (code == CL_SUCCESS)
        code = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    CHECK(clReleaseProgram(program));
    return code;
}

/* A kernel prints "said" and the number, ahead of the answer. */
static cl_int do_say(unsigned number)
{
    cl_int code;
    const char *source = "kernel void say(uint number) { printf(\"said %u\\n\", number); }";
    cl_program program = clCreateProgramWithSource(setup.context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "say", NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof number, &number));
    code = clEnqueueTask(queue, kernel, 0, NULL, NULL);
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    return code == CL_SUCCESS ? clFinish(queue) : code;
}

const struct order side_orders[] = {
    {"scatter", do_scatter},
    {"gather", do_gather},
    {"peek", do_peek},
    {"launch-beside", do_launch_beside},
    {"write-beside", do_write_beside},
    {"new-queue", do_new_queue},
    {"say", do_say},
    {"pour", do_pour},
    {"litter", do_litter},
    {"build", do_build},
    {0},
};
