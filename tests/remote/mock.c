#include "tests/remote/mock.h"

#include "common/clock.h"

#include <sys/socket.h>

#define NUMBERS(query, ...)                                              \
    MESSAGE(Info, info, .name = (query), .type = WIRE__INFO__TYPE__SIZE, \
            .n_numbers = ARRAY_SIZE(((uint64_t[]){__VA_ARGS__})),        \
            .numbers = (uint64_t[]){__VA_ARGS__})

unsigned mock_launches;

static void summon_nobody(UNUSED struct session_home *home)
{
}

static void *find_counter(UNUSED const char *kernel_name)
{
    return &mock_launches;
}

static void count(void *counter)
{
    ++*(unsigned *)counter;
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

cl_program mock_build(struct mock *mock)
{
    return remote_build(mock->context, &(struct recipe){.options = ""});
}

cl_event mock_launch(struct mock *mock, cl_kernel kernel)
{
    struct command launch = {CL_COMMAND_TASK, .absent = ABSENT_OFFSET | ABSENT_LOCAL,
                             .launch = {kernel, 1, .global = {1, 1, 1}}};
    cl_event event = NULL;
    remote_enqueue(mock->queue, &launch, (struct wait_list){0}, &event);
    return event;
}

cl_event mock_read(struct mock *mock, uint8_t target[12])
{
    struct command read = {
        CL_COMMAND_READ_BUFFER_RECT,
        .transfer = {.from.memory = mock->buffer,
                     .to.row_pitch = 8,
                     .region = {4, 2, 1},
                     .host = target},
    };
    cl_event event = NULL;
    remote_enqueue(mock->queue, &read, (struct wait_list){0}, &event);
    return event;
}

static void make_kernel(struct mock *mock)
{
    Wire__KernelOnDevice *limits = MESSAGE(KernelOnDevice, kernel_on_device, .n_info = 0);
    Wire__Kernel *kernel = MESSAGE(Kernel, kernel, .name = "k", .n_devices = 1, .devices = &limits);
    Wire__ProgramOnDevice *outcome = MESSAGE(ProgramOnDevice, program_on_device,
                                             .binary_type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    Wire__Built *built = MESSAGE(Built, built, .n_devices = 1, .devices = &outcome, .n_kernels = 1,
                                 .kernels = &kernel);
    cl_program program = mock_build(mock);
    mock_reply(mock, REPLY(mock_last(mock), BUILT, .built = built), 0);
    mock->kernel = mock->driver->clCreateKernel(program, "k", NULL);
    mock->driver->clReleaseProgram(program);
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
    Wire__Info *info[] = {NUMBERS(CL_DEVICE_MAX_MEM_ALLOC_SIZE, MIB),
                          NUMBERS(CL_DEVICE_MAX_WORK_ITEM_SIZES, 1, 1, 1)};
    Wire__Device *described = MESSAGE(Device, device, .n_info = ARRAY_SIZE(info), .info = info);
    Wire__Welcome *sound =
        MESSAGE(Welcome, welcome, .version = WIRE_VERSION, .n_devices = 1, .devices = &described,
                .limits = MESSAGE(Limits, limits, .objects = 100));
    *mock = (struct mock){.home = {60 * NS_PER_S, summon_nobody}, .driver = remote_driver()};
    mock->home.counters = (struct remote_counters){find_counter, count};
    mock_launches = 0;
    connect_session(mock);
    mock_reply(mock, REPLY(0, WELCOME, .welcome = welcome ? welcome : sound), 0);
    mock_deliver(mock);
    if (mock->session->state != REMOTE_READY)
        return;

    cl_device_id device = remote_session_device(mock->session);
    mock->context = mock->driver->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    remote_keep_output(mock->context);
    mock->queue =
        mock->driver->clCreateCommandQueue(mock->context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    mock->buffer = mock->driver->clCreateBuffer(mock->context, 0, MOCK_BUFFER_SIZE, NULL, NULL);
    make_kernel(mock);
}

void mock_close(struct mock *mock)
{
    session_lose(session_enter(mock->session));
    session_leave(mock->session);
    mock->driver->clReleaseKernel(mock->kernel);
    mock->driver->clReleaseMemObject(mock->buffer);
    mock->driver->clReleaseCommandQueue(mock->queue);
    mock->driver->clReleaseContext(mock->context);
    remote_session_release(mock->session);
    channel_close(mock->server);
}
