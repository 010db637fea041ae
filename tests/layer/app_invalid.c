/* Prints the error codes of invalid calls, each made with work held and results on the server. */
#include "tests/layer/rig.h"

static int tries;

#define TRY(call)                                             \
    do {                                                      \
        rig_launch(rig->queue, rig->add, rig->data, 1, NULL); \
        tries++;                                              \
        printf("%d %s\n", call, #call);                       \
    } while (0)

static void transfers(struct rig *rig, const struct rig *other)
{
    cl_command_queue queue = rig->queue;
    cl_mem data = rig->data, hidden = rig_buffer(rig, CL_MEM_HOST_NO_ACCESS, BYTES, NULL);
    cl_mem image = clCreateImage2D(rig->context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                                   8, 8, 0, NULL, NULL);
    const size_t zero[3] = {0}, box[3] = {8, 8, 1}, beyond[3] = {9, 8, 1};
    char bytes[2 * BYTES];
    TRY(clEnqueueReadBuffer(NULL, data, CL_TRUE, 0, 4, bytes, 0, NULL, NULL));
    TRY(clEnqueueReadBuffer(queue, NULL, CL_TRUE, 0, 4, bytes, 0, NULL, NULL));
    TRY(clEnqueueReadBuffer(queue, data, CL_TRUE, 4, BYTES, bytes, 0, NULL, NULL));
    TRY(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, 4, NULL, 0, NULL, NULL));
    TRY(clEnqueueReadBuffer(queue, hidden, CL_TRUE, 0, 4, bytes, 0, NULL, NULL));
    TRY(clEnqueueWriteBuffer(queue, other->data, CL_TRUE, 0, 4, bytes, 0, NULL, NULL));
    TRY(clEnqueueCopyBuffer(queue, data, data, 0, 4, 64, 0, NULL, NULL));
    TRY(clEnqueueFillBuffer(queue, data, bytes, 3, 0, 9, 0, NULL, NULL));
    TRY(clEnqueueFillBuffer(queue, data, NULL, 4, 0, 8, 0, NULL, NULL));
    TRY(clEnqueueReadBufferRect(queue, data, CL_TRUE, zero, zero, box, 4, 0, 0, 0, bytes, 0, NULL,
                                NULL));
    TRY(clEnqueueReadBufferRect(queue, data, CL_TRUE, NULL, zero, box, 0, 0, 0, 0, bytes, 0, NULL,
                                NULL));
    TRY(clEnqueueReadImage(queue, image, CL_TRUE, zero, beyond, 0, 0, bytes, 0, NULL, NULL));
    TRY(clEnqueueReadImage(queue, data, CL_TRUE, zero, box, 0, 0, bytes, 0, NULL, NULL));
    TRY(clEnqueueMigrateMemObjects(queue, 1, &data, 1 << 10, 0, NULL, NULL));
    TRY(clEnqueueMigrateMemObjects(queue, 0, NULL, 0, 0, NULL, NULL));
    TRY(clEnqueueUnmapMemObject(queue, data, bytes, 0, NULL, NULL));
    OK(clReleaseMemObject(image));
    OK(clReleaseMemObject(hidden));
}

static void launches(struct rig *rig, const struct rig *other)
{
    cl_command_queue queue = rig->queue;
    cl_kernel add = rig->add, unset = clCreateKernel(rig->program, "add", NULL);
    const size_t items[4] = {ITEMS, 1, 1, 1}, odd = 7, huge = 1 << 20;
    TRY(clEnqueueNDRangeKernel(queue, add, 0, NULL, items, NULL, 0, NULL, NULL));
    TRY(clEnqueueNDRangeKernel(queue, add, 4, NULL, items, NULL, 0, NULL, NULL));
    TRY(clEnqueueNDRangeKernel(queue, add, 1, NULL, items, &odd, 0, NULL, NULL));
    TRY(clEnqueueNDRangeKernel(queue, add, 1, NULL, &huge, &huge, 0, NULL, NULL));
    TRY(clEnqueueNDRangeKernel(queue, unset, 1, NULL, items, NULL, 0, NULL, NULL));
    TRY(clEnqueueNDRangeKernel(queue, other->add, 1, NULL, items, NULL, 0, NULL, NULL));
    TRY(clSetKernelArg(add, 2, 4, items));
    TRY(clSetKernelArg(add, 0, 2, items));
    TRY(clBuildProgram(rig->program, 0, NULL, NULL, NULL, NULL));
    OK(clReleaseKernel(unset));
}

static void events(struct rig *rig, const struct rig *other)
{
    cl_event own, foreign;
    cl_int item;
    rig_launch(other->queue, other->add, other->data, 1, &foreign);
    rig_launch(rig->queue, rig->add, rig->data, 0, &own);
    TRY(clEnqueueReadBuffer(rig->queue, rig->data, CL_TRUE, 0, 4, &item, 1, NULL, NULL));
    TRY(clEnqueueReadBuffer(rig->queue, rig->data, CL_TRUE, 0, 4, &item, 0, &own, NULL));
    TRY(clEnqueueReadBuffer(rig->queue, rig->data, CL_TRUE, 0, 4, &item, 1, &foreign, NULL));
    TRY(clEnqueueReadBuffer(rig->queue, rig->data, CL_TRUE, 0, 4, &item, 1, (cl_event[]){NULL},
                            NULL));
    TRY(clWaitForEvents(0, NULL));
    TRY(clWaitForEvents(2, ((cl_event[]){own, foreign})));
    TRY(clGetEventInfo(own, 0, sizeof item, &item, NULL));
    TRY(clGetEventInfo(own, CL_EVENT_COMMAND_TYPE, 1, &item, NULL));
    TRY(clSetEventCallback(own, CL_COMPLETE, NULL, NULL));
    TRY(clSetUserEventStatus(own, CL_COMPLETE));
    OK(clFinish(other->queue));
    OK(clReleaseEvent(own));
    OK(clReleaseEvent(foreign));
}

static void invalid_calls(struct rig *rig)
{
    struct rig other;
    rig_open(&other);
    events(rig, &other);
    launches(rig, &other);
    transfers(rig, &other);
    cl_int status;
    cl_platform_id platform;
    OK(clGetDeviceInfo(rig->device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    clCreateContextFromType(properties, CL_DEVICE_TYPE_ACCELERATOR, NULL, NULL, &status);
    EXPECT(status == CL_DEVICE_NOT_FOUND);
    rig_expect_added(rig->queue, rig->data, tries);
    rig_close(&other);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {SCENARIO(invalid_calls)};
    return rig_main(scenarios, ARRAY_SIZE(scenarios), argc, argv);
}
