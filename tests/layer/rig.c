#include "tests/layer/rig.h"

#define GROUP 16

int rig_count = 1;

void rig_expect(bool holds, const char *text, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
    _exit(1);
}

cl_program rig_build(const struct rig *rig, const char *source, const char *options)
{
    cl_program program = clCreateProgramWithSource(rig->context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return program;
}

cl_ulong rig_time(cl_event event, cl_profiling_info name)
{
    cl_ulong time;
    OK(clGetEventProfilingInfo(event, name, sizeof time, &time, NULL));
    return time;
}

cl_mem rig_buffer(const struct rig *rig, cl_mem_flags flags, size_t size, void *host)
{
    cl_mem buffer = clCreateBuffer(rig->context, flags, size, host, NULL);
    EXPECT(buffer);
    return buffer;
}

void rig_open(struct rig *rig)
{
    OK(clGetPlatformIDs(1, &rig->platform, NULL));
    cl_uint count;
    cl_device_id devices[2];
    OK(clGetDeviceIDs(rig->platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    count = MIN(count, 2);
    rig->device = devices[0];
    rig->second_device = devices[count - 1];
    rig->context = clCreateContext(NULL, count, devices, NULL, NULL, NULL);
    rig->queue = clCreateCommandQueue(rig->context, rig->device, 0, NULL);
    rig->program = rig_build(
        rig, "kernel void add(global int *data, int n) { data[get_global_id(0)] += n; }", NULL);
    rig->add = clCreateKernel(rig->program, "add", NULL);
    cl_int items[ITEMS];
    for (cl_int i = 0; i < ITEMS; i++)
        items[i] = i;
    rig->data = rig_buffer(rig, CL_MEM_COPY_HOST_PTR, BYTES, items);
}

void rig_close(struct rig *rig)
{
    OK(clReleaseMemObject(rig->data));
    OK(clReleaseKernel(rig->add));
    OK(clReleaseProgram(rig->program));
    OK(clReleaseCommandQueue(rig->queue));
    OK(clReleaseContext(rig->context));
}

void rig_launch(cl_command_queue queue, cl_kernel kernel, cl_mem data, cl_int number,
                cl_event *event)
{
    OK(clSetKernelArg(kernel, 0, sizeof data, &data));
    OK(clSetKernelArg(kernel, 1, sizeof number, &number));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){GROUP}, 0, NULL,
                              event));
}

void rig_launch_once(const struct rig *rig, cl_program program, const char *name, cl_int number)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    rig_launch(rig->queue, kernel, rig->data, number, NULL);
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
}

void rig_expect_added(cl_command_queue queue, cl_mem data, cl_int added)
{
    cl_int items[ITEMS];
    OK(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, BYTES, items, 0, NULL, NULL));
    for (cl_int i = 0; i < ITEMS; i++)
        EXPECT(items[i] == i + added);
}

cl_int rig_status(cl_event event)
{
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

void rig_pause(void)
{
    puts("paused");
    fflush(stdout);
    for (int c = 0; c != '\n' && c != EOF;)
        c = getchar();
}

int rig_main(const struct scenario *scenarios, size_t count, int argc, char **argv)
{
    static struct rig rig;
    if (argc > 2)
        rig_count = (int)strtol(argv[2], NULL, 10);
    for (size_t i = 0; argc > 1 && i < count; i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0)
            continue;
        if (!scenarios[i].opens_rig_itself)
            rig_open(&rig);
        scenarios[i].run(&rig);
        if (!scenarios[i].opens_rig_itself)
            rig_close(&rig);
        return 0;
    }
    fputs("no such scenario\n", stderr);
    return 2;
}
