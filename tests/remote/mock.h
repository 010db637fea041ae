/* A session whose server is the test itself, on the same thread: put replies first, then call. */
#ifndef TESTS_REMOTE_MOCK_H
#define TESTS_REMOTE_MOCK_H

#include "preload/opencl/remote/session.h"

#define MOCK_BUFFER_SIZE 64

#define MESSAGE(Type, type, ...) \
    (&(Wire__##Type){.base = PROTOBUF_C_MESSAGE_INIT(&wire__##type##__descriptor), __VA_ARGS__})
#define REPLY(number, KIND, ...) \
    MESSAGE(Reply, reply, .sequence = (number), .kind_case = WIRE__REPLY__KIND_##KIND, __VA_ARGS__)

struct mock {
    struct session_home home;
    struct remote_session *session;
    struct channel *server;
    const cl_icd_dispatch *driver;

    /* NULL where the welcome did not allow them. The kernel takes no arguments. */
    cl_context context;
    cl_command_queue queue;
    cl_mem buffer;
    cl_kernel kernel;
};

/* Launches that have succeeded since mock_open. */
extern unsigned mock_launches;

/* `welcome` is NULL for a sound one. */
void mock_open(struct mock *mock, Wire__Welcome *welcome);
void mock_close(struct mock *mock);

/* The sequence number of the last command sent. */
uint64_t mock_last(struct mock *mock);

/* Sends the reply and then `size` bytes of 0xab. */
void mock_reply(struct mock *mock, const Wire__Reply *reply, size_t size);

/* Lets the client take what has been sent, as the pool's thread would. */
void mock_deliver(struct mock *mock);

void mock_hang_up(struct mock *mock);

/* Each sends one command, and does not wait. The read is of two rows of 4 bytes, 8 apart. */
cl_program mock_build(struct mock *mock);
cl_event mock_launch(struct mock *mock, cl_kernel kernel);
cl_event mock_read(struct mock *mock, uint8_t target[12]);

#endif
