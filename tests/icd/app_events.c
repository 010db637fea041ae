/* Order, waiting, callbacks and times. */
#include "common/clock.h"
#include "tests/icd/rig.h"

#include <pthread.h>
#include <semaphore.h>

static cl_mem counter(void)
{
    return rig_buffer(CL_MEM_COPY_HOST_PTR, sizeof(cl_int), &(cl_int){0});
}

TEST(a_held_command_keeps_its_arguments_and_takes_host_data_at_its_turn)
{
    cl_mem data = counter(), other = counter();
    cl_command_queue beside = rig_queue(0);
    cl_event gate = rig_user_event(), added;
    cl_int late = 1;
    assert_ok(
        clEnqueueWriteBuffer(rig.queue, data, CL_FALSE, 0, sizeof late, &late, 1, &gate, NULL));
    rig_add(rig.queue, data, 20, NULL, &added);
    rig_add(beside, other, 300, NULL, NULL);
    assert_int_equal(rig_peek(beside, data), 0);
    assert_int_equal(rig_status(added), CL_QUEUED);

    late = 4000;
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_int_equal(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    rig_add(beside, other, 300, added, NULL);
    assert_int_equal(rig_peek(rig.queue, data), 4020);
    assert_int_equal(rig_peek(beside, other), 600);
    clReleaseEvent(gate);
    clReleaseEvent(added);
    clReleaseCommandQueue(beside);
    clReleaseMemObject(data);
    clReleaseMemObject(other);
}

TEST(an_out_of_order_queue_goes_past_a_held_command_but_not_past_a_barrier)
{
    cl_mem data = counter();
    cl_command_queue loose = rig_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = rig_user_event(), free_one, behind;
    rig_add(loose, data, 1, gate, NULL);
    rig_add(loose, data, 20, NULL, &free_one);
    assert_ok(clEnqueueBarrierWithWaitList(loose, 0, NULL, NULL));
    rig_add(loose, data, 300, NULL, &behind);
    assert_ok(clWaitForEvents(1, &free_one));
    assert_int_equal(rig_peek(rig.queue, data), 20);
    assert_int_equal(rig_status(behind), CL_QUEUED);
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_ok(clFinish(loose));
    assert_int_equal(rig_peek(rig.queue, data), 321);
    clReleaseEvent(gate);
    clReleaseEvent(free_one);
    clReleaseEvent(behind);
    clReleaseCommandQueue(loose);
    clReleaseMemObject(data);
}

TEST(a_failed_user_event_fails_what_waits_for_it)
{
    cl_mem data = counter();
    cl_event gate = rig_user_event(), first, second;
    rig_add(rig.queue, data, 1, gate, &first);
    rig_add(rig.queue, data, 20, first, &second);
    assert_ok(clSetUserEventStatus(gate, -1000));
    assert_int_equal(clWaitForEvents(1, &second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_true(rig_status(first) < 0);
    cl_int value = 7;
    assert_int_equal(
        clEnqueueReadBuffer(rig.queue, data, CL_TRUE, 0, sizeof value, &value, 1, &gate, NULL),
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_int_equal(value, 7);
    assert_int_equal(rig_peek(rig.queue, data), 0);
    clReleaseEvent(gate);
    clReleaseEvent(first);
    clReleaseEvent(second);
    clReleaseMemObject(data);
}

struct relay {
    cl_mem data;
    cl_int seen;
    cl_event next;
    sem_t done;
};

static void read_and_pass_on(UNUSED cl_event event, cl_int status, void *argument)
{
    struct relay *relay = argument;
    cl_command_queue own = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    if (status == CL_COMPLETE)
        clEnqueueReadBuffer(own, relay->data, CL_TRUE, 0, sizeof relay->seen, &relay->seen, 0, NULL,
                            NULL);
    clReleaseCommandQueue(own);
    clSetUserEventStatus(relay->next, CL_COMPLETE);
    sem_post(&relay->done);
}

static void check_callback(bool program_waits_in_opencl)
{
    struct relay relay = {.data = counter(), .next = rig_user_event()};
    sem_init(&relay.done, 0, 0);
    cl_event added;
    rig_add(rig.queue, relay.data, 5, NULL, &added);
    rig_add(rig.queue, relay.data, 60, relay.next, NULL);
    assert_ok(clSetEventCallback(added, CL_COMPLETE, read_and_pass_on, &relay));
    clReleaseEvent(added);
    assert_ok(program_waits_in_opencl ? clFinish(rig.queue) : clFlush(rig.queue));
    sem_wait(&relay.done);
    assert_int_equal(relay.seen, 5);
    assert_int_equal(rig_peek(rig.queue, relay.data), 65);
    clReleaseEvent(relay.next);
    clReleaseMemObject(relay.data);
}

TEST(a_callback_may_make_blocking_calls_whether_or_not_anyone_waits)
{
    check_callback(true);
    check_callback(false);
}

TEST(empty_work_succeeds_and_does_nothing)
{
    cl_mem data = counter();
    cl_int value = 9;
    cl_event launched;
    rig_add(rig.queue, data, 1, NULL, NULL);
    assert_ok(clEnqueueNDRangeKernel(rig.queue, rig.add, 1, NULL, NULL, NULL, 0, NULL, NULL));
    assert_ok(clEnqueueNDRangeKernel(rig.queue, rig.add, 1, NULL, &(size_t){0}, &(size_t){0}, 0,
                                     NULL, &launched));
    assert_ok(clEnqueueWriteBuffer(rig.queue, data, CL_TRUE, 0, 0, &value, 0, NULL, NULL));
    assert_ok(clEnqueueReadBuffer(rig.queue, data, CL_TRUE, 4, 0, &value, 0, NULL, NULL));
    assert_int_equal(clEnqueueReadBuffer(rig.queue, data, CL_TRUE, 5, 0, &value, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    assert_int_equal(rig_status(launched), CL_COMPLETE);
    assert_int_equal(ASK(cl_command_type, clGetEventInfo, launched, CL_EVENT_COMMAND_TYPE),
                     CL_COMMAND_NDRANGE_KERNEL);
    assert_int_equal(rig_peek(rig.queue, data), 1);
    clReleaseEvent(launched);
    clReleaseMemObject(data);
}

TEST(polling_an_event_is_enough)
{
    cl_mem data = counter();
    cl_event added;
    rig_add(rig.queue, data, 1, NULL, &added);
    while (rig_status(added) > CL_COMPLETE)
        usleep(100);
    assert_int_equal(rig_status(added), CL_COMPLETE);
    clReleaseEvent(added);
    clReleaseMemObject(data);
}

TEST(times_are_in_order_on_the_hosts_clock)
{
    cl_mem data = counter();
    cl_event events[6];
    cl_ulong latest = clock_now_ns();
    for (size_t i = 0; i < ARRAY_SIZE(events); i += 2) {
        rig_add(rig.queue, data, 1, NULL, &events[i]);
        assert_ok(clEnqueueMarkerWithWaitList(rig.queue, 0, NULL, &events[i + 1]));
    }
    assert_ok(clWaitForEvents(ARRAY_SIZE(events), events));
    cl_ulong before = latest, after = clock_now_ns();
    for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
        cl_ulong times[4];
        for (cl_uint j = 0; j < 4; j++) {
            times[j] =
                ASK(cl_ulong, clGetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_QUEUED + j);
            assert_true(times[j] >= (j ? times[j - 1] : before));
        }
        assert_true(times[2] >= latest);
        assert_true(i % 2 || times[3] > times[2]);
        latest = times[3];
        clReleaseEvent(events[i]);
    }
    assert_true(latest <= after + NS_PER_S);
    clReleaseMemObject(data);
}

#define ROUNDS 150

static void *count_up(void *result)
{
    cl_int one = 1, value = 0;
    cl_command_queue queue = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    cl_kernel add = clCreateKernel(rig.program, "add", NULL);
    cl_mem data = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, NULL);
    clSetKernelArg(add, 0, sizeof data, &data);
    clSetKernelArg(add, 1, sizeof one, &one);
    for (int i = 1; i <= ROUNDS; i++) {
        clEnqueueTask(queue, add, 0, NULL, NULL);
        clEnqueueReadBuffer(queue, data, i % 2 == 1, 0, sizeof value, &value, 0, NULL, NULL);
        if (i % 2 == 0)
            clFinish(queue);
        *(int *)result += value == i;
    }
    clReleaseMemObject(data);
    clReleaseKernel(add);
    clReleaseCommandQueue(queue);
    return NULL;
}

TEST(threads_share_the_connection)
{
    pthread_t threads[4];
    int right[ARRAY_SIZE(threads)] = {0};
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_up, &right[i]), 0);
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(right[i], ROUNDS);
    }
}

TEST(a_long_run_of_commands_needs_no_wait)
{
    cl_mem data = counter();
    for (int i = 0; i < 40000; i++)
        rig_add(rig.queue, data, 1 + i % 2, NULL, NULL);
    assert_int_equal(rig_peek(rig.queue, data), 60000);
    clReleaseMemObject(data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_held_command_keeps_its_arguments_and_takes_host_data_at_its_turn),
        cmocka_unit_test(an_out_of_order_queue_goes_past_a_held_command_but_not_past_a_barrier),
        cmocka_unit_test(a_failed_user_event_fails_what_waits_for_it),
        cmocka_unit_test(a_callback_may_make_blocking_calls_whether_or_not_anyone_waits),
        cmocka_unit_test(empty_work_succeeds_and_does_nothing),
        cmocka_unit_test(polling_an_event_is_enough),
        cmocka_unit_test(times_are_in_order_on_the_hosts_clock),
        cmocka_unit_test(threads_share_the_connection),
        cmocka_unit_test(a_long_run_of_commands_needs_no_wait),
    };
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
