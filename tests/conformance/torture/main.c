/*
 * Usage: main allocation|driver FIRST STRIDE
 * Runs a short sequence again and again, failing call number FIRST, FIRST + STRIDE and so on of
 * faults.c, until there is no such call. Prints how many runs were struck, and how many of those
 * gave the right bytes all the same.
 */
#include "tests/conformance/setup.h"
#include "tests/conformance/torture/faults.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>

#define COUNT 65536
#define BYTES (COUNT * sizeof(cl_uint))

static const char *source =
    "kernel void stir(global uint *to, global const uint *from, uint salt)\n"
    "{ size_t i = get_global_id(0); to[i] = to[i] * 3 + from[i] + salt; }\n";

struct run {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem input, state, copy;
    cl_event event;
};

static cl_uint input[COUNT], model[COUNT], actual[COUNT];

static bool open_run(struct run *run, cl_device_id device)
{
    return (run->context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)) &&
           (run->queue = clCreateCommandQueue(run->context, device, 0, NULL)) &&
           (run->program = clCreateProgramWithSource(run->context, 1, &source, NULL, NULL)) &&
           !clBuildProgram(run->program, 0, NULL, NULL, NULL, NULL) &&
           (run->kernel = clCreateKernel(run->program, "stir", NULL)) &&
           (run->input = clCreateBuffer(run->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                        BYTES, input, NULL)) &&
           (run->state = clCreateBuffer(run->context, 0, BYTES, NULL, NULL)) &&
           (run->copy = clCreateBuffer(run->context, 0, BYTES, NULL, NULL));
}

static void close_run(const struct run *run)
{
    if (run->queue)
        clFinish(run->queue);
    if (run->event)
        clReleaseEvent(run->event);
    const cl_mem buffers[] = {run->input, run->state, run->copy};
    for (size_t i = 0; i < ARRAY_SIZE(buffers) && buffers[i]; i++)
        clReleaseMemObject(buffers[i]);
    if (run->kernel)
        clReleaseKernel(run->kernel);
    if (run->program)
        clReleaseProgram(run->program);
    if (run->queue)
        clReleaseCommandQueue(run->queue);
    if (run->context)
        clReleaseContext(run->context);
}

static bool stir(const struct run *run, cl_uint salt, cl_event *event)
{
    for (size_t i = 0; i < COUNT; i++)
        model[i] = model[i] * 3 + input[i] + salt;
    return !clSetKernelArg(run->kernel, 0, sizeof(cl_mem), &run->state) &&
           !clSetKernelArg(run->kernel, 1, sizeof(cl_mem), &run->input) &&
           !clSetKernelArg(run->kernel, 2, sizeof salt, &salt) &&
           !clEnqueueNDRangeKernel(run->queue, run->kernel, 1, NULL, &(size_t){COUNT},
                                   &(size_t){64}, 0, NULL, event);
}

static void compare(const void *bytes, size_t size, const char *what)
{
    if (memcmp(bytes, model, size) != 0)
        give_up(EXIT_WRONG, "%s gave wrong bytes and no error", what);
}

static bool read_back(const struct run *run, cl_mem buffer, size_t size)
{
    memset(actual, 0, BYTES);
    if (clEnqueueReadBuffer(run->queue, buffer, CL_TRUE, 0, size, actual, 0, NULL, NULL))
        return false;
    compare(actual, size, "a read");
    return true;
}

static bool map_state(const struct run *run, cl_map_flags flags)
{
    cl_int status;
    cl_uint *shown = clEnqueueMapBuffer(run->queue, run->state, CL_TRUE, flags, 0, BYTES, 0, NULL,
                                        NULL, &status);
    if (status != CL_SUCCESS)
        return false;
    compare(shown, BYTES, "a map");
    if (flags & CL_MAP_WRITE)
        shown[1] = model[1] = 7;
    return !clEnqueueUnmapMemObject(run->queue, run->state, shown, 0, NULL, NULL);
}

/* Stops at the first error, as a careful program does. */
static bool run_sequence(struct run *run)
{
    memcpy(model, input, BYTES);
    return !clEnqueueWriteBuffer(run->queue, run->state, CL_TRUE, 0, BYTES, input, 0, NULL, NULL) &&
           stir(run, 1, &run->event) && !clWaitForEvents(1, &run->event) &&
           read_back(run, run->state, 64) &&
           !clEnqueueCopyBuffer(run->queue, run->state, run->copy, 0, 0, BYTES, 1, &run->event,
                                NULL) &&
           map_state(run, CL_MAP_READ) && map_state(run, CL_MAP_READ | CL_MAP_WRITE) &&
           stir(run, 2, NULL) &&
           !clEnqueueCopyBuffer(run->queue, run->state, run->copy, 0, 0, BYTES / 2, 0, NULL,
                                NULL) &&
           read_back(run, run->copy, BYTES / 2) && read_back(run, run->state, BYTES);
}

static bool run_once(void)
{
    struct run run = {0};
    cl_platform_id platform;
    cl_device_id device;
    bool is_whole = !clGetPlatformIDs(1, &platform, NULL) &&
                    !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) &&
                    open_run(&run, device) && run_sequence(&run);
    close_run(&run);
    return is_whole;
}

static void hang(UNUSED int number)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it is the end anyway */
    give_up(EXIT_WRONG, "a call hangs, or a context has leaked");
}

int main(int count, char **arguments)
{
    if (count != 4)
        give_up(EXIT_USAGE, "usage: main allocation|driver FIRST STRIDE");
    for (cl_uint i = 0; i < COUNT; i++)
        input[i] = i * 2654435761u;
    if (!run_once())
        give_up(EXIT_OPENCL_ERROR, "the sequence fails with no fault");
    struct faults *faults =
        dlsym(dlopen("libeoffload-core.so", RTLD_LAZY | RTLD_NOLOAD), "torture_faults");
    if (!faults)
        give_up(EXIT_USAGE, "the core has no faults to give");

    atomic_long *countdown =
        &faults->countdown[strcmp(arguments[1], "driver") == 0 ? FAULT_DRIVER : FAULT_ALLOCATION];
    unsigned struck = 0, survived = 0, misses = 0;
    /* A run after a failure may be shorter, as while the server is away. */
    for (long call = strtol(arguments[2], NULL, 10); misses < 5;) {
        setup_describe("%s %ld", arguments[1], call);
        signal(SIGALRM, hang);
        alarm(60);
        *countdown = call;
        bool is_whole = run_once();
        while (faults->contexts > 0)
            usleep(1000);
        if (atomic_exchange(countdown, 0) > 0) {
            usleep(50000u << misses++);
            continue;
        }
        misses = 0;
        struck++;
        survived += is_whole;
        call += strtol(arguments[3], NULL, 10);
    }
    printf("{\"struck\": %u, \"survived\": %u}\n", struck, survived);
    return 0;
}
