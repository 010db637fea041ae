/* What the client makes of a server that answers wrongly, or fails. */
#include "common/clock.h"
#include "preload/opencl/api/callback.h"
#include "preload/opencl/remote/context.h"
#include "tests/remote/mock.h"
#include "tests/unit.h"

#include <sys/socket.h>

#define DATA(number, bytes) REPLY(number, DATA, .data = MESSAGE(Data, data, .size = (bytes)))
#define DONE(number) REPLY(number, DONE, .done = MESSAGE(Done, done, .progress = NULL))
#define FAILURE(number, status) \
    REPLY(number, FAILURE, .failure = MESSAGE(Failure, failure, .code = (status)))
#define BUILT(number, ...) REPLY(number, BUILT, .built = MESSAGE(Built, built, __VA_ARGS__))

static const uint8_t untouched[12];
static const uint8_t filled[12] = {0xab, 0xab, 0xab, 0xab, 0, 0, 0, 0, 0xab, 0xab, 0xab, 0xab};

/* Under way in each test, with consecutive sequence numbers: a build, a launch and two reads. */
static struct mock mock;
static cl_program program;
static cl_event launch, reads[2];
static uint8_t targets[2][12];
static uint64_t built_at, launched_at, read_at;

static void begin(void)
{
    mock_open(&mock, NULL);
    memset(targets, 0, sizeof targets);
    program = mock_build(&mock);
    built_at = mock_last(&mock);
    launch = mock_launch(&mock, mock.kernel);
    launched_at = mock_last(&mock);
    reads[0] = mock_read(&mock, targets[0]);
    read_at = mock_last(&mock);
    reads[1] = mock_read(&mock, targets[1]);
}

static void end(void)
{
    mock.driver->clReleaseProgram(program);
    mock.driver->clReleaseEvent(launch);
    mock.driver->clReleaseEvent(reads[0]);
    mock.driver->clReleaseEvent(reads[1]);
    mock_close(&mock);
}

static void assert_lost(void)
{
    assert_int_equal(mock.driver->clFinish(mock.queue), SESSION_LOST);
    assert_int_equal(remote_session_state(mock.session), REMOTE_LOST);
    assert_int_equal(mock.driver->clWaitForEvents(1, &reads[0]),
                     CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_null(mock.driver->clCreateKernel(program, "k", NULL));
    assert_null(mock_launch(&mock, mock.kernel));
}

/* The reply is built after begin(), since it quotes sequence numbers. */
#define assert_malformed(reply, size)                                 \
    do {                                                              \
        begin();                                                      \
        mock_reply(&mock, reply, size);                               \
        assert_lost();                                                \
        assert_memory_equal(targets[0], untouched, sizeof untouched); \
        end();                                                        \
    } while (0)

TEST(sound_replies_fill_only_the_rows)
{
    begin();
    mock_reply(&mock, REPLY(0, _NOT_SET, .done = NULL), 0);
    mock_reply(&mock, DATA(read_at, 8), 8);
    mock_reply(&mock, DATA(read_at + 1, 8), 8);
    assert_int_equal(mock.driver->clFinish(mock.queue), CL_SUCCESS);
    assert_memory_equal(targets[0], filled, sizeof filled);
    assert_memory_equal(targets[1], filled, sizeof filled);
    assert_int_equal(mock_last(&mock), read_at + 1); /* the last read made a sync needless */
    assert_int_equal(mock_launches, 1);
    end();
}

TEST(data_must_be_what_was_asked_for)
{
    assert_malformed(DATA(read_at, 9), 9);
    assert_malformed(DATA(read_at, 7), 7);
    assert_malformed(DATA(read_at, UINT64_C(1) << 32 | 8), 8);
    assert_malformed(DATA(launched_at, 8), 8);
    assert_malformed(DATA(read_at + 1000, 8), 8);
    assert_malformed(DATA(0, 0), 0);
}

TEST(a_read_cannot_be_passed_over)
{
    assert_malformed(DATA(read_at + 1, 8), 8);
    assert_malformed(DONE(read_at), 0);
    assert_malformed(DONE(read_at + 2), 0);
}

TEST(other_replies_must_fit_their_questions)
{
    Wire__ProgramOnDevice *outcome = MESSAGE(ProgramOnDevice, program_on_device, .status = 0);
    Wire__Kernel *kernel = MESSAGE(Kernel, kernel, .name = "k");
    assert_malformed(BUILT(built_at, .code = CL_SUCCESS), 0);
    assert_malformed(BUILT(built_at, .code = 1, .n_devices = 1, .devices = &outcome), 0);
    assert_malformed(
        BUILT(built_at, .n_devices = 1, .devices = &outcome, .n_kernels = 1, .kernels = &kernel),
        0);
    assert_malformed(BUILT(read_at, .n_devices = 1, .devices = &outcome), 0);
    assert_malformed(FAILURE(launched_at, CL_SUCCESS), 0);
    assert_malformed(FAILURE(read_at + 1000, CL_INVALID_VALUE), 0);
    assert_malformed(REPLY(0, WELCOME, .welcome = mock.session->welcome), 0);
}

TEST(a_read_that_is_cut_short_fails)
{
    begin();
    mock_reply(&mock, DATA(read_at, 8), 5);
    mock_hang_up(&mock);
    assert_lost();
    assert_false(remote_session_crashed(mock.session));
    end();
}

TEST(silence_ends_a_wait)
{
    begin();
    mock.home.timeout_ns = 20 * NS_PER_MS;
    assert_lost();
    assert_contains(mock.session->cause.message, "silent");
    end();
}

TEST(silence_ends_a_write_that_the_server_does_not_take)
{
    begin();
    mock.home.timeout_ns = 20 * NS_PER_MS;
    channel_set_link_rate(mock.session->stream.channel, UINT64_MAX);
    setsockopt(channel_fd(mock.session->stream.channel), SOL_SOCKET, SO_SNDBUF, &(int){4096},
               sizeof(int));
    AUTO_FREE void *zeros = calloc(1, MIB);
    cl_int status;
    assert_null(
        mock.driver->clCreateBuffer(mock.context, CL_MEM_COPY_HOST_PTR, MIB, zeros, &status));
    assert_int_equal(status, SESSION_LOST);
    assert_contains(mock.session->cause.message, "silent");
    end();
}

TEST(a_crash_is_told_from_a_loss)
{
    begin();
    mock_reply(&mock, REPLY(0, CRASH, .crash = MESSAGE(Crash, crash, .signal = 11)), 0);
    assert_lost();
    assert_true(remote_session_crashed(mock.session));
    end();
}

TEST(a_refused_launch_is_reported_once_and_names_its_kernel)
{
    begin();
    mock_reply(&mock, FAILURE(launched_at, CL_INVALID_WORK_GROUP_SIZE), 0);
    mock_reply(&mock, DATA(read_at, 8), 8);
    mock_reply(&mock, FAILURE(read_at + 1, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST), 0);
    mock_deliver(&mock);
    mock_reply(&mock, DONE(read_at + 2), 0);
    assert_int_equal(mock.driver->clFinish(mock.queue), CL_INVALID_WORK_GROUP_SIZE);
    assert_ptr_equal(remote_refused_kernel(mock.context), mock.kernel);
    assert_int_not_equal(mock.driver->clWaitForEvents(1, &launch), CL_SUCCESS);
    assert_int_not_equal(mock.driver->clWaitForEvents(1, &reads[1]), CL_SUCCESS);
    assert_int_equal(mock.driver->clFinish(mock.queue), CL_SUCCESS);
    assert_int_equal(mock_launches, 0);
    end();
}

/* The mock's kernel states no size, so any group is beyond it. */
static cl_int launch_a_group(cl_event *event)
{
    struct command command = {CL_COMMAND_NDRANGE_KERNEL, .absent = ABSENT_OFFSET,
                              .launch = {mock.kernel, 1, .global = {1, 1, 1}, .local = {1, 1, 1}}};
    return remote_enqueue(mock.queue, &command, (struct wait_list){0}, event);
}

TEST(the_server_judges_a_group_beyond_the_stated_size)
{
    mock_open(&mock, NULL);
    cl_event event = NULL;
    mock_reply(&mock, FAILURE(mock_last(&mock) + 1, CL_INVALID_WORK_GROUP_SIZE), 0);
    assert_int_equal(launch_a_group(&event), CL_INVALID_WORK_GROUP_SIZE);
    assert_null(event);

    Wire__Accepted accepted = WIRE__ACCEPTED__INIT;
    mock_reply(&mock, REPLY(mock_last(&mock) + 1, ACCEPTED, .accepted = &accepted), 0);
    assert_int_equal(launch_a_group(&event), CL_SUCCESS);
    uint64_t round_trips = mock.home.round_trips;
    assert_int_equal(launch_a_group(NULL), CL_SUCCESS);
    assert_int_equal(mock.home.round_trips, round_trips);

    mock_reply(&mock, DONE(mock_last(&mock) + 1), 0);
    assert_int_equal(mock.driver->clFinish(mock.queue), CL_SUCCESS);
    assert_int_equal(mock.driver->clWaitForEvents(1, &event), CL_SUCCESS);
    assert_int_equal(mock_launches, 2);
    mock.driver->clReleaseEvent(event);
    mock_close(&mock);
}

static void count_complaint(UNUSED const char *text, UNUSED const void *details, UNUSED size_t size,
                            void *count)
{
    ++*(atomic_int *)count;
}

TEST(the_error_callback_hears_of_a_failure_but_not_of_its_consequences)
{
    static atomic_int complaints;
    begin();
    assert_int_equal(callback_start(), 0);
    mock.context->notify = count_complaint;
    mock.context->notify_data = &complaints;
    mock_reply(&mock, FAILURE(launched_at, CL_OUT_OF_RESOURCES), 0);
    mock_reply(&mock, FAILURE(read_at, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST), 0);
    assert_int_not_equal(mock.driver->clWaitForEvents(1, &reads[0]), CL_SUCCESS);
    callback_catch_up();
    assert_int_equal(complaints, 1);
    mock.context->notify = NULL;
    end();
}

TEST(a_draining_server_still_answers_and_output_is_kept)
{
    begin();
    Wire__Output *output = MESSAGE(Output, output, .text = {3, (uint8_t *)"hi\n"});
    mock_reply(&mock, REPLY(0, DRAIN, .drain = MESSAGE(Drain, drain, .grace_ms = 1)), 0);
    mock_reply(&mock, REPLY(0, OUTPUT, .output = output), 0);
    mock_reply(&mock, DATA(read_at, 8), 8);
    assert_int_equal(mock.driver->clWaitForEvents(1, &reads[0]), CL_SUCCESS);
    assert_int_equal(remote_session_state(mock.session), REMOTE_DRAINING);
    size_t size;
    AUTO_FREE char *text = remote_take_output(mock.context, &size);
    assert_int_equal(size, 3);
    assert_memory_equal(text, "hi\n", 3);
    end();
}

TEST(a_welcome_needs_a_device_and_our_version)
{
    mock_open(&mock, MESSAGE(Welcome, welcome, .version = WIRE_VERSION));
    assert_contains(mock.session->cause.message, "no device");
    mock_close(&mock);
    mock_open(&mock, MESSAGE(Welcome, welcome, .version = WIRE_VERSION + 1));
    assert_contains(mock.session->cause.message, "version");
    mock_close(&mock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_replies_fill_only_the_rows),
        cmocka_unit_test(data_must_be_what_was_asked_for),
        cmocka_unit_test(a_read_cannot_be_passed_over),
        cmocka_unit_test(other_replies_must_fit_their_questions),
        cmocka_unit_test(a_read_that_is_cut_short_fails),
        cmocka_unit_test(silence_ends_a_wait),
        cmocka_unit_test(silence_ends_a_write_that_the_server_does_not_take),
        cmocka_unit_test(a_crash_is_told_from_a_loss),
        cmocka_unit_test(a_refused_launch_is_reported_once_and_names_its_kernel),
        cmocka_unit_test(the_server_judges_a_group_beyond_the_stated_size),
        cmocka_unit_test(the_error_callback_hears_of_a_failure_but_not_of_its_consequences),
        cmocka_unit_test(a_draining_server_still_answers_and_output_is_kept),
        cmocka_unit_test(a_welcome_needs_a_device_and_our_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
