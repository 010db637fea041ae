/* Events, callbacks, threads and lifetimes. */
#include "tests/layer/rig.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#define THREADS 4
#define ROUNDS 25

static void polling_ends(struct rig *rig)
{
    cl_int items[ITEMS] = {0};
    cl_event read;
    rig_launch(rig->queue, rig->add, rig->data, 5, NULL);
    OK(clEnqueueReadBuffer(rig->queue, rig->data, CL_FALSE, 0, BYTES, items, 0, NULL, &read));
    OK(clFlush(rig->queue));
    while (rig_status(read) != CL_COMPLETE)
        usleep(200);
    EXPECT(items[1] == 6);
    OK(clReleaseEvent(read));
}

static void blocking_write_completes_what_came_before(struct rig *rig)
{
    cl_event launched, written;
    rig_launch(rig->queue, rig->add, rig->data, 5, &launched);
    OK(clEnqueueWriteBuffer(rig->queue, rig->data, CL_TRUE, 0, sizeof(cl_int), &(cl_int){5}, 0,
                            NULL, &written));
    EXPECT(rig_status(launched) == CL_COMPLETE && rig_status(written) == CL_COMPLETE);
    rig_expect_added(rig->queue, rig->data, 5);
    OK(clReleaseEvent(launched));
    OK(clReleaseEvent(written));
}

struct chain {
    struct rig *rig;
    atomic_int calls;
    sem_t done;
};

static void CL_CALLBACK launch_next(cl_event event, cl_int status, void *data)
{
    struct chain *chain = data;
    EXPECT(status == CL_COMPLETE && rig_status(event) == CL_COMPLETE);
    OK(clReleaseEvent(event));
    if (++chain->calls == 5) {
        sem_post(&chain->done);
        return;
    }
    rig_launch(chain->rig->queue, chain->rig->add, chain->rig->data, 1, &event);
    OK(clFlush(chain->rig->queue));
    OK(clSetEventCallback(event, CL_COMPLETE, launch_next, chain));
}

static void callbacks_call_opencl(struct rig *rig)
{
    static struct chain chain;
    chain.rig = rig;
    sem_init(&chain.done, 0, 0);
    cl_event event;
    rig_launch(rig->queue, rig->add, rig->data, 1, &event);
    OK(clSetEventCallback(event, CL_COMPLETE, launch_next, &chain));
    sem_wait(&chain.done);
    rig_expect_added(rig->queue, rig->data, 5);
    EXPECT(chain.calls == 5);
}

static void CL_CALLBACK count_slowly(UNUSED cl_event event, UNUSED cl_int status, void *count)
{
    usleep(80000);
    ++*(atomic_int *)count;
}

/* OpenCL does not promise this, but drivers do it and programs count on it. */
static void callbacks_have_run_when_a_call_returns(struct rig *rig)
{
    static atomic_int calls;
    cl_event launched;
    rig_launch(rig->queue, rig->add, rig->data, 1, &launched);
    OK(clFinish(rig->queue));
    OK(clSetEventCallback(launched, CL_COMPLETE, count_slowly, &calls));
    EXPECT(calls == 1);

    cl_event gate = clCreateUserEvent(rig->context, NULL);
    OK(clSetEventCallback(gate, CL_COMPLETE, count_slowly, &calls));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EXPECT(calls == 2);
    OK(clReleaseEvent(launched));
    OK(clReleaseEvent(gate));
}

static void user_event_gates_work(struct rig *rig)
{
    cl_event before, gated, gate;
    rig_launch(rig->queue, rig->add, rig->data, 1, &before);
    gate = clCreateUserEvent(rig->context, NULL);
    OK(clEnqueueBarrierWithWaitList(rig->queue, 2, (cl_event[]){before, gate}, NULL));
    rig_launch(rig->queue, rig->add, rig->data, 10, &gated);
    OK(clWaitForEvents(1, &before));
    EXPECT(rig_status(gated) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    rig_launch(rig->queue, rig->add, rig->data, 100, NULL);
    rig_expect_added(rig->queue, rig->data, 111);
    OK(clReleaseEvent(before));
    OK(clReleaseEvent(gated));
    OK(clReleaseEvent(gate));
}

/* Launches alternate with maps, which are always the local driver's. */
static void profiling_has_one_clock(struct rig *rig)
{
    cl_command_queue queue =
        clCreateCommandQueue(rig->context, rig->device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_event events[9];
    for (size_t i = 0; i < ARRAY_SIZE(events); i += 3) {
        rig_launch(queue, rig->add, rig->data, 1, &events[i]);
        void *mapped = clEnqueueMapBuffer(queue, rig->data, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL,
                                          &events[i + 1], NULL);
        OK(clEnqueueUnmapMemObject(queue, rig->data, mapped, 0, NULL, &events[i + 2]));
    }
    OK(clFinish(queue));
    cl_ulong previous_end = 0;
    for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
        cl_ulong times[4];
        for (cl_uint k = 0; k < 4; k++)
            OK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_QUEUED + k, sizeof *times,
                                       &times[k], NULL));
        EXPECT(times[0] <= times[1] && times[1] <= times[2] && times[2] <= times[3]);
        EXPECT(previous_end <= times[2] &&
               (!previous_end || times[2] - previous_end < 60000000000));
        previous_end = times[3];
        OK(clReleaseEvent(events[i]));
    }
    OK(clReleaseCommandQueue(queue));
}

static void markers_time_what_lies_between(struct rig *rig)
{
    cl_command_queue queue =
        clCreateCommandQueue(rig->context, rig->device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_event markers[2];
    for (size_t i = 0; i < ARRAY_SIZE(markers); i++) {
        for (int k = 0; k < 50; k++)
            rig_launch(queue, rig->add, rig->data, 1, NULL);
        OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &markers[i]));
    }
    OK(clFinish(queue));
    for (size_t i = 0; i < ARRAY_SIZE(markers); i++)
        EXPECT(rig_time(markers[i], CL_PROFILING_COMMAND_END) >
               rig_time(markers[i], CL_PROFILING_COMMAND_SUBMIT));
    EXPECT(rig_time(markers[1], CL_PROFILING_COMMAND_END) >
           rig_time(markers[0], CL_PROFILING_COMMAND_END));
    OK(clReleaseEvent(markers[0]));
    OK(clReleaseEvent(markers[1]));
    OK(clReleaseCommandQueue(queue));
}

static void CL_CALLBACK note_memory(UNUSED cl_mem memory, void *flag)
{
    *(atomic_bool *)flag = true;
}

static void CL_CALLBACK note_context(UNUSED cl_context context, void *flag)
{
    *(atomic_bool *)flag = true;
}

static void await(const atomic_bool *flag)
{
    while (!*flag)
        usleep(200);
}

static void destructors_run(struct rig *rig)
{
    static atomic_bool memory_gone, context_gone;
    rig_open(rig);
    cl_mem scratch = rig_buffer(rig, 0, BYTES, NULL);
    OK(clSetMemObjectDestructorCallback(scratch, note_memory, &memory_gone));
    OK(clSetContextDestructorCallback(rig->context, note_context, &context_gone));
    OK(clEnqueueCopyBuffer(rig->queue, rig->data, scratch, 0, 0, BYTES, 0, NULL, NULL));
    rig_launch(rig->queue, rig->add, scratch, 3, NULL);
    OK(clEnqueueCopyBuffer(rig->queue, scratch, rig->data, 0, 0, BYTES, 0, NULL, NULL));
    OK(clReleaseMemObject(scratch));
    rig_expect_added(rig->queue, rig->data, 3);
    await(&memory_gone);
    rig_close(rig);
    await(&context_gone);
}

/* Prints what the program can ask, which must not show the library. */
static void queries(struct rig *rig)
{
    cl_event event;
    cl_command_queue queue =
        clCreateCommandQueueWithProperties(rig->context, rig->device, NULL, NULL);
    rig_launch(queue, rig->add, rig->data, 1, &event);
    OK(clFinish(queue));
    cl_command_queue_properties properties;
    cl_command_type type;
    cl_command_queue owner;
    size_t size;
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size));
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof owner, &owner, NULL));
    printf("%d %zu %x %d %d\n", (int)properties, size, type, owner == queue,
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(cl_ulong),
                                   &(cl_ulong){0}, NULL));
    OK(clReleaseEvent(event));
    OK(clReleaseCommandQueue(queue));
}

static void *work_alone(void *argument)
{
    const struct rig *rig = argument;
    cl_command_queue queue = clCreateCommandQueue(rig->context, rig->device,
                                                  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_kernel kernel = clCreateKernel(rig->program, "add", NULL);
    cl_mem data = rig_buffer(rig, 0, BYTES, NULL);
    OK(clEnqueueCopyBuffer(queue, rig->data, data, 0, 0, BYTES, 0, NULL, NULL));
    OK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    for (int round = 1; round <= ROUNDS; round++) {
        cl_event event;
        rig_launch(queue, kernel, data, 2, &event);
        OK(round % 2 ? clWaitForEvents(1, &event)
                     : clEnqueueBarrierWithWaitList(queue, 1, &event, NULL));
        OK(clReleaseEvent(event));
        rig_expect_added(queue, data, 2 * round);
    }
    OK(clReleaseMemObject(data));
    OK(clReleaseKernel(kernel));
    OK(clReleaseCommandQueue(queue));
    return NULL;
}

static void threads_share_contexts(struct rig *rig)
{
    struct rig second;
    rig_open(&second);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, work_alone, i ? rig : &second) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    rig_close(&second);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(polling_ends),
        SCENARIO(blocking_write_completes_what_came_before),
        SCENARIO(callbacks_call_opencl),
        SCENARIO(callbacks_have_run_when_a_call_returns),
        SCENARIO(user_event_gates_work),
        SCENARIO(profiling_has_one_clock),
        {"destructors_run", destructors_run, true},
        SCENARIO(markers_time_what_lies_between),
        SCENARIO(queries),
        SCENARIO(threads_share_contexts),
    };
    return rig_main(scenarios, ARRAY_SIZE(scenarios), argc, argv);
}
