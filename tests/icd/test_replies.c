/* What the client makes of a server that answers wrongly, or fails. */
#include "common/clock.h"

#include "preload/opencl/state/receipt.h"
#include "tests/icd/mock.h"
#include "tests/unit.h"
#include "wire/channel.h"
#include "wire/protocol.h"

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
static struct remote_program *program;
static struct receipt launch, reads[2];
static uint8_t targets[2][12];
static uint64_t built_at, launched_at, read_at;

static void begin(void)
{
    mock_open(&mock, NULL);
    memset(targets, 0, sizeof targets);
    program = mock_build(&mock);
    built_at = mock_last(&mock);
    launch = reads[0] = reads[1] = (struct receipt){0};
    mock_launch(&mock, false, &launch);
    launched_at = mock_last(&mock);
    mock_read(&mock, targets[0], &reads[0]);
    read_at = mock_last(&mock);
    mock_read(&mock, targets[1], &reads[1]);
}

static void end(void)
{
    remote_program_release(program);
    mock_close(&mock);
}

static enum ending finish(void)
{
    return lane_wait(&mock.lane, UINT64_MAX);
}

static void assert_lost(void)
{
    assert_int_equal(finish(), ENDING_LOST);
    assert_null(remote_program_await(program));
    assert_int_equal(mock_launch(&mock, false, NULL), ERROR_SERVER_LOST);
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
    assert_int_equal(finish(), ENDING_DONE);
    assert_memory_equal(targets[0], filled, sizeof filled);
    assert_memory_equal(targets[1], filled, sizeof filled);
    assert_int_equal(mock_last(&mock), read_at + 1); /* the last read made a sync needless */
    assert_int_equal(launch.failure, CL_SUCCESS);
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
    assert_false(mock.session->crash.happened);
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
    struct command write = {CL_COMMAND_WRITE_BUFFER,
                            .transfer = {.region = {MIB, 1, 1}, .host = zeros}};
    assert_int_equal(
        request_send(&mock.lane, &(struct request){&write, .host = {0, MIB, 1, 1, MIB, MIB}}),
        ERROR_SERVER_LOST);
    assert_contains(mock.session->cause.message, "silent");
    end();
}

TEST(a_crash_is_told_from_a_loss)
{
    begin();
    mock_reply(&mock, REPLY(0, CRASH, .crash = MESSAGE(Crash, crash, .signal = 11)), 0);
    assert_lost();
    assert_true(mock.session->crash.happened);
    end();
}

TEST(a_refused_launch_is_reported_once)
{
    begin();
    mock_reply(&mock, FAILURE(launched_at, CL_INVALID_WORK_GROUP_SIZE), 0);
    mock_reply(&mock, DATA(read_at, 8), 8);
    mock_reply(&mock, FAILURE(read_at + 1, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST), 0);
    mock_deliver(&mock);
    mock_reply(&mock, DONE(read_at + 2), 0);
    assert_int_equal(finish(), ENDING_REFUSED);
    assert_int_equal(lane_take_failure(&mock.lane, NULL), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(launch.failure, CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(reads[0].failure, CL_SUCCESS);
    assert_int_not_equal(reads[1].failure, CL_SUCCESS);
    assert_int_equal(finish(), ENDING_DONE);
    end();
}

TEST(a_launch_that_is_refused_on_trial_fails_nothing_else)
{
    mock_open(&mock, NULL);
    mock_launch(&mock, false, NULL);
    mock_reply(&mock, FAILURE(mock_last(&mock) + 1, CL_INVALID_WORK_GROUP_SIZE), 0);
    assert_int_equal(mock_launch(&mock, true, NULL), CL_INVALID_WORK_GROUP_SIZE);

    Wire__Accepted accepted = WIRE__ACCEPTED__INIT;
    mock_reply(&mock, REPLY(mock_last(&mock) + 1, ACCEPTED, .accepted = &accepted), 0);
    assert_int_equal(mock_launch(&mock, true, NULL), CL_SUCCESS);
    mock_reply(&mock, DONE(mock_last(&mock) + 1), 0);
    assert_int_equal(finish(), ENDING_DONE);
    mock_close(&mock);
}

TEST(the_cause_is_the_failure_and_not_its_consequences)
{
    begin();
    Wire__Failure *first =
        MESSAGE(Failure, failure, .code = CL_OUT_OF_RESOURCES, .message = "no room");
    mock_reply(&mock, REPLY(launched_at, FAILURE, .failure = first), 0);
    mock_reply(&mock, FAILURE(read_at, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST), 0);
    mock_deliver(&mock);
    struct error cause;
    assert_int_equal(lane_take_failure(&mock.lane, &cause), CL_OUT_OF_RESOURCES);
    assert_string_equal(cause.message, "no room");
    end();
}

TEST(a_draining_server_still_answers_and_output_is_kept)
{
    begin();
    Wire__Output *output = MESSAGE(Output, output, .text = {3, (uint8_t *)"hi\n"});
    mock_reply(&mock, REPLY(0, DRAIN, .drain = MESSAGE(Drain, drain, .grace_ms = 1)), 0);
    mock_reply(&mock, REPLY(0, OUTPUT, .output = output), 0);
    mock_reply(&mock, DATA(read_at, 8), 8);
    mock_reply(&mock, DATA(read_at + 1, 8), 8);
    assert_int_equal(finish(), ENDING_DONE);
    assert_int_equal(mock.session->state, SESSION_DRAINING);
    size_t size;
    AUTO_FREE char *text = lane_take_output(&mock.lane, &size);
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
        cmocka_unit_test(a_refused_launch_is_reported_once),
        cmocka_unit_test(a_launch_that_is_refused_on_trial_fails_nothing_else),
        cmocka_unit_test(the_cause_is_the_failure_and_not_its_consequences),
        cmocka_unit_test(a_draining_server_still_answers_and_output_is_kept),
        cmocka_unit_test(a_welcome_needs_a_device_and_our_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
