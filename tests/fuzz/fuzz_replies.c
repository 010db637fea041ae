/* Server devices, running a small program against a server that mixes invented replies among its
 * honest ones. */
#include "common/clock.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/icd/platform.h"
#include "preload/opencl/link/pool.h"
#include "preload/opencl/link/session.h"
#include "preload/opencl/place/store.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/invent.h"
#include "wire/channel.h"
#include "wire/protocol.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#define BUFFER_SIZE 24
#define MESSAGE(Type, type, ...)                                          \
    &(Wire__##Type)                                                       \
    {                                                                     \
        PROTOBUF_C_MESSAGE_INIT(&wire__##type##__descriptor), __VA_ARGS__ \
    }
#define NUMBER(query, TYPE, value)                                                         \
    MESSAGE(Info, info, .name = (query), .type = WIRE__INFO__TYPE__##TYPE, .n_numbers = 1, \
            .numbers = (uint64_t[]){value})

struct server {
    struct channel *channel;
    struct supply supply;
};

static bool is_tempted(struct server *server)
{
    return invent_byte(&server->supply) >= 0xe0;
}

/* Returns an invented message, which the caller frees, in place of some honest ones. */
static void *perhaps_invent(struct server *server, void *slot,
                            const ProtobufCMessageDescriptor *type)
{
    void *invented = is_tempted(server) ? invent_message(&server->supply, type) : NULL;
    if (invented)
        memcpy(slot, &invented, sizeof invented);
    return invented;
}

static void forget(void *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

static void put(struct server *server, const Wire__Reply *reply)
{
    static const uint8_t bulk[256];
    channel_put_message(server->channel, &reply->base);
    if (reply->kind_case == WIRE__REPLY__KIND_DATA)
        channel_send_bulk(server->channel, bulk, (size_t)MIN(reply->data->size, sizeof bulk));
}

static void put_welcome(struct server *server)
{
    Wire__Info *info[] = {
        NUMBER(CL_DEVICE_VENDOR_ID, UINT32, 1),
        NUMBER(CL_DEVICE_MAX_MEM_ALLOC_SIZE, UINT64, MIB),
        NUMBER(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, UINT32, 3),
        NUMBER(CL_DEVICE_MAX_WORK_GROUP_SIZE, SIZE, 64),
        NUMBER(CL_DEVICE_ADDRESS_BITS, UINT32, 64),
        NUMBER(CL_DEVICE_COMPILER_AVAILABLE, UINT32, 1),
        NUMBER(CL_DEVICE_IMAGE_SUPPORT, UINT32, 1),
    };
    Wire__ImageFormats *formats = MESSAGE(ImageFormats, image_formats, .flags = CL_MEM_READ_WRITE);
    Wire__Device *device = MESSAGE(Device, device, .n_info = ARRAY_SIZE(info), .info = info,
                                   .n_image_formats = 1, .image_formats = &formats);
    Wire__Welcome *welcome = MESSAGE(Welcome, welcome, .version = WIRE_VERSION,
                                     .limits = MESSAGE(Limits, limits, .objects = 100),
                                     .n_devices = 1, .devices = &device);
    void *invented[] = {
        perhaps_invent(server, &info[0], &wire__info__descriptor),
        perhaps_invent(server, &formats, &wire__image_formats__descriptor),
        perhaps_invent(server, &welcome->limits, &wire__limits__descriptor),
        perhaps_invent(server, &welcome, &wire__welcome__descriptor),
    };
    put(server, MESSAGE(Reply, reply, .kind_case = WIRE__REPLY__KIND_WELCOME, .welcome = welcome));
    for (size_t i = 0; i < ARRAY_SIZE(invented); i++)
        forget(invented[i]);
}

static void put_built(struct server *server, uint64_t sequence)
{
    Wire__Parameter *parameter =
        MESSAGE(Parameter, parameter, .kind = WIRE__PARAMETER__KIND__GLOBAL);
    Wire__KernelOnDevice *group =
        MESSAGE(KernelOnDevice, kernel_on_device, .n_info = 1,
                .info = (Wire__Info *[]){NUMBER(CL_KERNEL_WORK_GROUP_SIZE, SIZE, 64)});
    Wire__Kernel *kernel = MESSAGE(Kernel, kernel, .name = "k", .n_parameters = 1,
                                   .parameters = &parameter, .n_devices = 1, .devices = &group);
    Wire__ProgramOnDevice *outcome = MESSAGE(ProgramOnDevice, program_on_device,
                                             .binary_type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    void *invented[] = {
        perhaps_invent(server, &parameter, &wire__parameter__descriptor),
        perhaps_invent(server, &group, &wire__kernel_on_device__descriptor),
        perhaps_invent(server, &outcome, &wire__program_on_device__descriptor),
    };
    put(server, MESSAGE(Reply, reply, .sequence = sequence, .kind_case = WIRE__REPLY__KIND_BUILT,
                        .built = MESSAGE(Built, built, .n_devices = 1, .devices = &outcome,
                                         .n_kernels = 1, .kernels = &kernel)));
    for (size_t i = 0; i < ARRAY_SIZE(invented); i++)
        forget(invented[i]);
}

/* The honest answer comes in any case, so that the client is never left waiting. */
static void answer(struct server *server, const Wire__Command *command)
{
    Wire__Reply *reply = MESSAGE(Reply, reply, .sequence = command->sequence);
    if (is_tempted(server)) {
        Wire__Reply *invented = invent_message(&server->supply, &wire__reply__descriptor);
        invented->sequence = is_tempted(server) ? invented->sequence : command->sequence;
        put(server, invented);
        forget(invented);
    }
    Wire__Done done = WIRE__DONE__INIT;
    Wire__Data data = WIRE__DATA__INIT;
    Wire__Binaries binaries = WIRE__BINARIES__INIT;
    ProtobufCBinaryData binary = {1, (uint8_t[]){1}};
    void *invented = perhaps_invent(server, &done.progress, &wire__progress__descriptor);
    if (command->kind_case == WIRE__COMMAND__KIND_BUILD) {
        put_built(server, command->sequence);
    } else if (command->kind_case == WIRE__COMMAND__KIND_SYNC) {
        reply->kind_case = WIRE__REPLY__KIND_DONE;
        reply->done = &done;
    } else if (command->kind_case == WIRE__COMMAND__KIND_READ ||
               command->kind_case == WIRE__COMMAND__KIND_PROBE) {
        data.size =
            command->kind_case == WIRE__COMMAND__KIND_READ ? BUFFER_SIZE : command->probe->download;
        reply->kind_case = WIRE__REPLY__KIND_DATA;
        reply->data = &data;
    } else if (command->kind_case == WIRE__COMMAND__KIND_GET_BINARIES) {
        binaries.n_binaries = 1;
        binaries.binaries = &binary;
        reply->kind_case = WIRE__REPLY__KIND_BINARIES;
        reply->binaries = &binaries;
    }
    if (reply->kind_case)
        put(server, reply);
    forget(invented);
}

static void *receive(struct channel *channel, const ProtobufCMessageDescriptor *type)
{
    ProtobufCMessage *message;
    int result;
    while ((result = channel_receive_message(channel, type, &message)) == -EAGAIN) {
        channel_flush(channel);
        poll(&(struct pollfd){channel_fd(channel), POLLIN, 0}, 1, -1);
    }
    return result == 0 ? message : NULL;
}

static void *serve(void *argument)
{
    struct server *server = argument;
    if (receive(server->channel, &wire__hello__descriptor))
        put_welcome(server);
    for (const Wire__Command *command;
         (command = receive(server->channel, &wire__command__descriptor));)
        answer(server, command);
    channel_close(server->channel);
    return NULL;
}

static void ask_about_device(const cl_icd_dispatch *cl, cl_context context, cl_device_id device)
{
    char room[64];
    for (cl_uint name = CL_DEVICE_TYPE; name <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED; name++)
        cl->clGetDeviceInfo(device, name, sizeof room, room, NULL);
    cl_image_format formats[2];
    cl->clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, 2, formats,
                                   NULL);
}

static void ask_about_kernel(const cl_icd_dispatch *cl, cl_program program, cl_kernel kernel,
                             cl_device_id device)
{
    char room[64];
    for (cl_uint i = 0; i < 6; i++) {
        cl->clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS + i, sizeof room, room,
                                  NULL);
        cl->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME + i, sizeof room, room, NULL);
        cl->clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_ADDRESS_QUALIFIER + i, sizeof room, room,
                               NULL);
        cl->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE + i, sizeof room,
                                     room, NULL);
    }
    cl->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof room, room, NULL);
    cl->clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof room, room, NULL);
}

/* Goes on whatever fails, as a careless program would. Returns whether nothing did. */
static bool run_program(const cl_icd_dispatch *cl, cl_device_id device)
{
    cl_context context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    if (!context)
        return false;

    ask_about_device(cl, context, device);
    cl_command_queue queue =
        cl->clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_mem buffer = cl->clCreateBuffer(context, 0, BUFFER_SIZE, NULL, NULL);
    cl_program program =
        cl->clCreateProgramWithSource(context, 1, &(const char *){"k"}, NULL, NULL);
    cl->clBuildProgram(program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL);
    cl_kernel kernel = cl->clCreateKernel(program, "k", NULL);
    ask_about_kernel(cl, program, kernel, device);
    cl->clSetKernelArg(kernel, 0, sizeof buffer, &buffer);

    AUTO_FREE void *result = malloc(BUFFER_SIZE);
    cl_event event = NULL;
    cl_int code =
        cl->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){4}, NULL, 0, NULL, &event);
    code |= cl->clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BUFFER_SIZE, result, 0, NULL, NULL);
    code |= cl->clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BUFFER_SIZE, result, 0, NULL, NULL);
    code |= cl->clFinish(queue);
    cl->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(cl_ulong), result, NULL);

    cl->clReleaseEvent(event);
    cl->clReleaseKernel(kernel);
    cl->clReleaseProgram(program);
    cl->clReleaseMemObject(buffer);
    cl->clReleaseCommandQueue(queue);
    cl->clReleaseContext(context);
    return code == CL_SUCCESS;
}

/* ---- In place of pool.c, a pool of the one session ---- */

static struct session *session;
static cl_icd_dispatch table;

size_t pool_size(UNUSED const struct pool *pool)
{
    return 1;
}

uint64_t pool_timeout_ns(UNUSED const struct pool *pool)
{
    return 0;
}

struct session *pool_session(UNUSED struct pool *pool, UNUSED size_t index)
{
    return session->state <= SESSION_READY ? session_retain(session) : NULL;
}

int pool_insist(UNUSED struct pool *pool, UNUSED uint64_t devices, UNUSED uint64_t deadline_ns)
{
    return session->state == SESSION_READY ? 0 : -1;
}

bool pool_wait(struct pool *pool)
{
    return pool_insist(pool, 0, 0) == 0;
}

struct traffic pool_traffic(UNUSED struct pool *pool)
{
    return (struct traffic){0};
}

void pool_serve_devices(UNUSED struct pool *pool)
{
}

bool pool_is_connecting(UNUSED struct pool *pool)
{
    return false;
}

void pool_await_all(UNUSED struct pool *pool, UNUSED uint64_t deadline_ns)
{
}

bool pool_has_failed(struct pool *pool, UNUSED size_t index)
{
    return !pool_wait(pool);
}

const char *pool_address(UNUSED const struct pool *pool, UNUSED size_t index)
{
    return session->address;
}

/* Each conversation has devices of its own, and the last one's need not be kept. */
static bool run_on_fresh_devices(void)
{
    struct offer *offer = platform_offer(NULL);
    if (!offer || offer->is_lost)
        return false;
    if (offer->previous)
        forget(offer->previous->welcome);
    free(TAKE(offer->previous));
    bool succeeded = run_program(&table, offer->devices);
    offer->is_lost = true;
    return succeeded;
}

static void summon_nobody(UNUSED struct session_home *home)
{
}

static bool converse(const uint8_t *data, size_t size)
{
    static struct session_home home = {.timeout_ns = 600 * NS_PER_S, .summon = summon_nobody};
    int fds[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0);
    struct server server = {channel_open(fds[0], NULL), {data, size}};
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, serve, &server) == 0);

    session = session_create(&home, "fuzz");
    session_enter(session);
    struct descriptor socket;
    if (descriptor_adopt(&socket, fds[1]) < 0)
        abort();
    stream_attach(session, channel_open(socket.fd, NULL), socket);
    /* A session that fails before its welcome waits for the pool to try another address. */
    while (session->state == SESSION_CONNECTING && !session->fault)
        stream_stall(session);
    bool welcomed = !session->fault;
    session_leave(session);

    bool succeeded = welcomed && run_on_fresh_devices();
    session_enter(session);
    if (!session_is_lost(session))
        session_lose(session);
    session_leave(session);
    while (session->references > 1)
        sched_yield(); /* a context ends in the background */
    session_release(session);
    pthread_join(thread, NULL);
    return succeeded;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool started;
    if (!started) {
        log_set_level(LOG_LEVEL_OFF);

        engine.pool = (struct pool *)&session;
        engine.journal_bytes = MIB;
        engine.outage_seconds = 1e-6;
        host_store_bound(MIB, 0);
        icd_install(&table);
        REQUIRE(converse(NULL, 0));
        started = true;
    }
    converse(data, size);
    return 0;
}
