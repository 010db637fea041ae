/* A session whose server is the test itself, on the same thread: put replies first, then call. */
#ifndef TESTS_ICD_MOCK_H
#define TESTS_ICD_MOCK_H

#include "preload/opencl/link/lane.h"
#include "preload/opencl/link/remote_program.h"
#include "preload/opencl/link/request.h"
#include "preload/opencl/link/session.h"

#define MESSAGE(Type, type, ...) \
    (&(Wire__##Type){.base = PROTOBUF_C_MESSAGE_INIT(&wire__##type##__descriptor), __VA_ARGS__})
#define REPLY(number, KIND, ...) \
    MESSAGE(Reply, reply, .sequence = (number), .kind_case = WIRE__REPLY__KIND_##KIND, __VA_ARGS__)

struct mock {
    struct session_home home;
    struct session *session;
    struct channel *server;
    struct lane lane; /* closed where the welcome did not allow it */
};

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
struct remote_program *mock_build(struct mock *mock);
cl_int mock_read(struct mock *mock, uint8_t target[12], struct receipt *receipt);

/* A launch on trial waits for its verdict. */
cl_int mock_launch(struct mock *mock, bool on_trial, struct receipt *receipt);

#endif
