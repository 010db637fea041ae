/* The worker's checks, against a driver that has none. */
#include "rpcd/worker/session.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/invent.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#define MOST_WRITTEN 4096
#define MOST_REPLIED MIB

#define COMMAND(field, KIND, Type, ...)                                                   \
    &(Wire__Command)                                                                      \
    {                                                                                     \
        PROTOBUF_C_MESSAGE_INIT(&wire__command__descriptor),                              \
            .queue = 2, .kind_case = WIRE__COMMAND__KIND_##KIND, .field = &(Wire__##Type) \
        {                                                                                 \
            PROTOBUF_C_MESSAGE_INIT(&wire__##field##__descriptor), __VA_ARGS__            \
        }                                                                                 \
    }
#define ARGUMENT(position, KIND, ...)                                                  \
    &(Wire__Argument)                                                                  \
    {                                                                                  \
        PROTOBUF_C_MESSAGE_INIT(&wire__argument__descriptor),                          \
            .index = (position), .kind_case = WIRE__ARGUMENT__KIND_##KIND, __VA_ARGS__ \
    }

/* One object of each kind, so that the fuzzer starts where the checks are. */
static void put_opening(struct channel *channel)
{
    Wire__Hello hello = WIRE__HELLO__INIT;
    hello.newest_version = WIRE_VERSION;
    channel_put_message(channel, &hello.base);
    Wire__Argument *arguments[] = {
        ARGUMENT(0, MEMORY, .memory = 3),
        ARGUMENT(1, LOCAL_SIZE, .local_size = 4),
        ARGUMENT(2, MEMORY, .memory = 5),
        ARGUMENT(3, SAMPLER, .sampler = 7),
        ARGUMENT(4, VALUE, .value = {8, (uint8_t[8]){0}}),
    };
    const Wire__Command *commands[] = {
        COMMAND(create_context, CREATE_CONTEXT, CreateContext, .id = 1, .n_devices = 2,
                .devices = (uint32_t[]){0, 1}),
        COMMAND(create_queue, CREATE_QUEUE, CreateQueue, .id = 2, .context = 1),
        COMMAND(create_buffer, CREATE_BUFFER, CreateBuffer, .id = 3, .context = 1, .size = 256),
        COMMAND(create_sub_buffer, CREATE_SUB_BUFFER, CreateSubBuffer, .id = 4, .buffer = 3,
                .offset = 192, .size = 64),
        COMMAND(create_image, CREATE_IMAGE, CreateImage, .id = 5, .context = 1, .channel_type = 2,
                .image_type = CL_MEM_OBJECT_IMAGE3D, .width = 4, .height = 3, .depth = 2),
        COMMAND(create_image, CREATE_IMAGE, CreateImage, .id = 6, .context = 1, .channel_type = 2,
                .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .width = 16, .buffer = 4),
        COMMAND(create_sampler, CREATE_SAMPLER, CreateSampler, .id = 7, .context = 1),
        COMMAND(build, BUILD, Build, .id = 8, .context = 1),
        COMMAND(create_kernel, CREATE_KERNEL, CreateKernel, .id = 9, .program = 8, .name = "k"),
        COMMAND(launch, LAUNCH, Launch, .kernel = 9, .n_arguments = 5, .arguments = arguments),
        COMMAND(create_buffer, CREATE_BUFFER, CreateBuffer, .id = 10, .context = 1, .size = 80000),
        COMMAND(keep, KEEP, Keep, .id = 11, .new_size = 16),
    };
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        channel_put_message(channel, &commands[i]->base);
}

static void put_bulk(struct channel *channel, uint64_t size)
{
    static const uint8_t bulk[MOST_WRITTEN];
    channel_send_bulk(channel, bulk, (size_t)MIN(size, sizeof bulk));
}

static void put_invented(struct channel *channel, struct supply *supply)
{
    Wire__Command *command = invent_message(supply, &wire__command__descriptor);
    if (command->queue < 16)
        command->queue = 2;
    channel_put_message(channel, &command->base);
    if (command->kind_case == WIRE__COMMAND__KIND_WRITE)
        put_bulk(channel, command->write->size);
    if (command->kind_case == WIRE__COMMAND__KIND_PROBE)
        put_bulk(channel, command->probe->upload);
    for (size_t i = 1; command->kind_case == WIRE__COMMAND__KIND_KEEP && i < command->keep->n_runs;
         i += 2)
        put_bulk(channel, command->keep->runs[i]);
    wire__command__free_unpacked(command, NULL);
}

static void *drop_replies(void *channel)
{
    char bytes[16 * KIB];
    ssize_t count = 1;
    for (size_t total = 0; count > 0 && total < MOST_REPLIED; total += (size_t)count)
        count = read(channel_fd(channel), bytes, sizeof bytes);
    channel_close(channel);
    return NULL;
}

static size_t count_entries(const char *path)
{
    DIR *folder = opendir(path);
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count - 2;
}

static void serve(int fd)
{
    static struct devices devices;
    if (devices.count == 0) {
        log_set_level(LOG_LEVEL_OFF);
        mkdir("private", 0700);
        mkdir("private/headers", 0700);
        REQUIRE(devices_open(&devices, "all", NULL) == 0 && chdir("private/headers") == 0);
    }
    static struct session session;
    struct peer peer;
    memset(&session, 0, sizeof session);
    peer_init(&peer, 1000);
    REQUIRE(peer_attach(&peer, fd, &(struct order){0}) == 0);
    session_init(&session, &peer, &devices, &(struct limits){.objects = 20});
    session_run(&session);
    REQUIRE(session.objects.count <= 20 &&
            session.memory_bytes <= session.welcome->limits->memory_bytes);
    session_destroy(&session);
    REQUIRE(session.memory_bytes == 0 && count_entries(".") == 0 && count_entries("..") == 1);
    peer_stop_streaming(&peer);
    channel_close(peer.channel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fds[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0);
    struct channel *client = channel_open(fds[0], NULL);
    put_opening(client);
    for (struct supply supply = {data, size}; supply.left > 0;)
        put_invented(client, &supply);
    channel_flush(client);
    shutdown(fds[0], SHUT_WR);

    pthread_t reader;
    REQUIRE(pthread_create(&reader, NULL, drop_replies, client) == 0);
    serve(fds[1]);
    pthread_join(reader, NULL);
    return 0;
}
