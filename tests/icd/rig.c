#include "tests/icd/rig.h"

#include "common/random.h"

struct rig rig;

static const char kernels[] =
    "kernel void add(global int *data, int amount) { data[get_global_id(0)] += amount; }\n"
    "kernel void say(int number) { printf(\"said %d\\n\", number); }\n"
    "kernel void sample(read_only image2d_t image, sampler_t how, local uint *scratch,\n"
    "                   global uint *out) {\n"
    "    scratch[0] = read_imageui(image, how, (int2)(-5, 1)).x;\n"
    "    out[0] = scratch[0];\n"
    "}\n";

int rig_open(UNUSED void **state)
{
    cl_int status;
    assert_ok(clGetPlatformIDs(1, &rig.platform, NULL));
    assert_ok(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_DEFAULT, 1, &rig.device, NULL));
    rig.context = clCreateContext(NULL, 1, &rig.device, NULL, NULL, &status);
    assert_ok(status);
    rig.queue = rig_queue(CL_QUEUE_PROFILING_ENABLE);
    rig.program = rig_source(kernels);
    assert_ok(clBuildProgram(rig.program, 0, NULL, NULL, NULL, NULL));
    rig.add = rig_kernel(rig.program, "add");
    return 0;
}

int rig_close(UNUSED void **state)
{
    assert_ok(clReleaseKernel(rig.add));
    assert_ok(clReleaseProgram(rig.program));
    assert_ok(clReleaseCommandQueue(rig.queue));
    assert_ok(clReleaseContext(rig.context));
    rig = (struct rig){0};
    return 0;
}

cl_command_queue rig_queue(cl_command_queue_properties flags)
{
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(rig.context, rig.device, flags, &status);
    assert_ok(status);
    return queue;
}

cl_program rig_source(const char *source)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, NULL, &status);
    assert_ok(status);
    return program;
}

cl_kernel rig_kernel(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    assert_ok(status);
    return kernel;
}

cl_mem rig_buffer(cl_mem_flags flags, size_t size, void *host)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(rig.context, flags, size, host, &status);
    assert_ok(status);
    return buffer;
}

cl_event rig_user_event(void)
{
    cl_int status;
    cl_event event = clCreateUserEvent(rig.context, &status);
    assert_ok(status);
    return event;
}

void rig_add(cl_command_queue queue, cl_mem data, cl_int amount, cl_event after, cl_event *event)
{
    assert_ok(clSetKernelArg(rig.add, 0, sizeof data, &data));
    assert_ok(clSetKernelArg(rig.add, 1, sizeof amount, &amount));
    assert_ok(clEnqueueTask(queue, rig.add, after != NULL, after ? &after : NULL, event));
}

cl_int rig_peek(cl_command_queue queue, cl_mem data)
{
    cl_int value;
    assert_ok(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    return value;
}

cl_int rig_status(cl_event event)
{
    return ASK(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

uint8_t *rig_noise(size_t size, uint64_t seed)
{
    uint64_t *words = malloc(size + sizeof *words);
    assert_non_null(words);
    for (size_t i = 0; i * sizeof *words < size; i++)
        words[i] = random_next(&seed);
    return (uint8_t *)words;
}

void rig_assert_holds(cl_mem buffer, const void *expected, size_t size)
{
    AUTO_FREE void *found = malloc(size);
    assert_ok(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, size, found, 0, NULL, NULL));
    assert_true(memcmp(found, expected, size) == 0);
}
