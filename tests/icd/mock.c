#include "tests/icd/mock.h"

#include "common/clock.h"
#include "preload/opencl/source/recipe.h"
#include "preload/opencl/state/receipt.h"
#include "wire/channel.h"
#include "wire/protocol.h"

#include <sys/socket.h>

static void summon_nobody(UNUSED struct session_home *home)
{
}

uint64_t mock_last(struct mock *mock)
{
    return mock->session->ledger.next - 1;
}

void mock_reply(struct mock *mock, const Wire__Reply *reply, size_t size)
{
    uint8_t bytes[256];
    memset(bytes, 0xab, sizeof bytes);
    channel_put_message(mock->server, &reply->base);
    channel_send_bulk(mock->server, bytes, MIN(size, sizeof bytes));
    channel_flush(mock->server);
}

void mock_deliver(struct mock *mock)
{
    SESSION_GUARD(mock->session);
    stream_attend(mock->session, true);
}

void mock_hang_up(struct mock *mock)
{
    shutdown(channel_fd(mock->server), SHUT_WR);
}

struct remote_program *mock_build(struct mock *mock)
{
    return remote_program_build(&mock->lane, &(struct recipe){.options = ""}, 1, NULL);
}

cl_int mock_launch(struct mock *mock, bool on_trial, struct receipt *receipt)
{
    struct command launch = {CL_COMMAND_TASK, .absent = ABSENT_OFFSET | ABSENT_LOCAL,
                             .launch = {NULL, 1, .global = {1, 1, 1}}};
    return request_send(&mock->lane,
                        &(struct request){&launch, .receipt = receipt, .on_trial = on_trial});
}

cl_int mock_read(struct mock *mock, uint8_t target[12], struct receipt *receipt)
{
    struct command read = {CL_COMMAND_READ_BUFFER_RECT,
                           .transfer = {.region = {4, 2, 1}, .host = target}};
    return request_send(&mock->lane,
                        &(struct request){&read, .receipt = receipt, .host = {0, 4, 2, 1, 8, 16}});
}

static void connect_session(struct mock *mock)
{
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, fds) < 0)
        abort();
    mock->server = channel_open(fds[0], NULL);
    mock->session = session_create(&mock->home, "mock");
    SESSION_GUARD(mock->session);
    struct descriptor socket;
    if (descriptor_adopt(&socket, fds[1]) < 0)
        abort();
    stream_attach(mock->session, channel_open(socket.fd, NULL), socket);
}

void mock_open(struct mock *mock, Wire__Welcome *welcome)
{
    Wire__Device *described = MESSAGE(Device, device, .n_info = 0);
    Wire__Welcome *sound =
        MESSAGE(Welcome, welcome, .version = WIRE_VERSION, .n_devices = 1, .devices = &described,
                .limits = MESSAGE(Limits, limits, .objects = 100));
    *mock = (struct mock){.home = {60 * NS_PER_S, summon_nobody}};
    connect_session(mock);
    mock_reply(mock, REPLY(0, WELCOME, .welcome = welcome ? welcome : sound), 0);
    mock_deliver(mock);
    if (mock->session->state == SESSION_READY)
        lane_open(&mock->lane, mock->session, 1);
}

void mock_close(struct mock *mock)
{
    session_lose(session_enter(mock->session));
    session_leave(mock->session);
    lane_close(&mock->lane);
    session_release(mock->session);
    channel_close(mock->server);
}
