/* Does one step for each line of standard input, checks it, and prints its OpenCL status. */
#include "common/random.h"
#include "tests/icd/rig.h"

#include <sys/wait.h>

#define SIZE MIB

static uint8_t *host;
static cl_mem buffer;
static uint64_t seed;

static cl_int open_all(void)
{
    cl_int status = clGetPlatformIDs(1, &rig.platform, NULL);
    if (status != CL_SUCCESS)
        return status;
    rig_open(NULL);
    buffer = rig_buffer(0, SIZE, NULL);
    return clFinish(rig.queue);
}

static cl_int find_available_device(void)
{
    cl_device_id device;
    cl_int status = clGetDeviceIDs(NULL, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL);
    if (status == CL_SUCCESS && !ASK(cl_bool, clGetDeviceInfo, device, CL_DEVICE_AVAILABLE))
        return CL_DEVICE_NOT_AVAILABLE;
    return status;
}

static cl_int close_all(void)
{
    clReleaseMemObject(buffer);
    return rig_close(NULL);
}

static void complain(const char *text, UNUSED const void *details, UNUSED size_t size, void *stream)
{
    fprintf(stream, "callback: %s\n", text);
}

static cl_int listen_for_errors(void)
{
    static cl_context idle;
    cl_int status;
    idle = clCreateContext(NULL, 1, &rig.device, complain, stderr, &status);
    cl_command_queue queue = clCreateCommandQueue(idle, rig.device, 0, &status);
    cl_mem held = clCreateBuffer(idle, 0, 1, NULL, &status);
    status = clEnqueueWriteBuffer(queue, held, CL_TRUE, 0, 1, "", 0, NULL, NULL);
    status = status ? status : clFinish(queue);
    clReleaseMemObject(held);
    clReleaseCommandQueue(queue);
    return status;
}

static cl_int renew_data(void)
{
    free(host);
    host = rig_noise(SIZE, random_next(&seed));
    return CL_SUCCESS;
}

static cl_int renew_buffer(void)
{
    clReleaseMemObject(buffer);
    buffer = rig_buffer(0, SIZE, NULL);
    return CL_SUCCESS;
}

/* One byte in a hundred, in five runs, one of which becomes zeros. */
static cl_int change_a_little(void)
{
    for (int run = 0; run < 5; run++)
        memset(host + random_below(&seed, SIZE - SIZE / 500), run, SIZE / 500);
    return CL_SUCCESS;
}

static cl_int write_all(void)
{
    cl_int status = clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, SIZE, host, 0, NULL, NULL);
    return status == CL_SUCCESS ? clFinish(rig.queue) : status;
}

static cl_int launch(void)
{
    clSetKernelArg(rig.add, 0, sizeof buffer, &buffer);
    clSetKernelArg(rig.add, 1, sizeof(cl_int), &(cl_int){1});
    cl_int status = clEnqueueTask(rig.queue, rig.add, 0, NULL, NULL);
    return status == CL_SUCCESS ? clFinish(rig.queue) : status;
}

static cl_int compare(void)
{
    AUTO_FREE void *found = malloc(SIZE);
    cl_int status = clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, SIZE, found, 0, NULL, NULL);
    assert_true(status != CL_SUCCESS || memcmp(found, host, SIZE) == 0);
    return status;
}

/* A child gets errors, and leaves its parent's connection alone. */
static cl_int launch_in_child(void)
{
    int status;
    if (fork() == 0)
        _exit(launch() == CL_SUCCESS);
    wait(&status);
    return status;
}

int main(void)
{
    static const struct {
        const char *name;
        cl_int (*run)(void);
    } steps[] = {
        {"open", open_all},
        {"close", close_all},
        {"data", renew_data},
        {"write", write_all},
        {"buffer", renew_buffer},
        {"change", change_a_little},
        {"launch", launch},
        {"fork", launch_in_child},
        {"compare", compare},
        {"available", find_available_device},
        {"listen", listen_for_errors},
    };
    for (char name[16]; scanf("%15s", name) == 1;) {
        for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
            if (strcmp(name, steps[i].name) == 0)
                printf("%d\n", steps[i].run());
        fflush(stdout);
    }
    return 0;
}
