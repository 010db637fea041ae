/*
 * The remote driver: an OpenCL implementation whose devices are a server's. This header is what the
 * router needs beyond OpenCL. Everything is thread-safe, and only calls that say so wait for the
 * network.
 */
#ifndef PRELOAD_OPENCL_REMOTE_REMOTE_H
#define PRELOAD_OPENCL_REMOTE_REMOTE_H

#include "common/settings.h"
#include "preload/opencl/api/command.h"
#include "preload/opencl/api/validate.h"
#include "preload/opencl/source/recipe.h"

#define REMOTE_MOST_SERVERS 8

/* Every remote object starts with a pointer to this table. Profiling times are on clock_now_ns().
 */
const cl_icd_dispatch *remote_driver(void);

/* The configured servers. Lasts until the process ends. */
struct remote_pool;

/* One connection, and so one worker. Counted; its objects keep it too. Once lost it stays lost, and
 * its objects can only be released. */
struct remote_session;

enum remote_state {
    REMOTE_CONNECTING,
    REMOTE_READY,
    REMOTE_DRAINING, /* still works, but the server asks us to leave */
    REMOTE_LOST
};

/* Checks the settings and reads the key; starts nothing. Returns 0 or a negative errno. */
int remote_pool_create(const struct settings *settings, struct remote_pool **pool,
                       struct error *error);

/* Starts connecting to every server in the background, and from then on reconnects with back-off.
 * It warns, in one line that names the cause, the first time that no server can be used.
 * Idempotent. */
void remote_pool_start(struct remote_pool *pool);

size_t remote_pool_size(const struct remote_pool *pool);

/* Returns a reference to the server's connecting or ready session, or NULL while it has none. */
struct remote_session *remote_pool_session(struct remote_pool *pool, size_t server);

/* Waits until some server is ready, which returns true, or until each has failed since it was last
 * ready. So it returns at once during back-off. */
bool remote_pool_wait(struct remote_pool *pool);

/* For a forked child, where no thread survives: closes the inherited sockets without a word. The
 * pool and its objects must not be used again. */
void remote_pool_abandon(struct remote_pool *pool);

struct remote_traffic {
    uint64_t bytes_sent;
    uint64_t bytes_received;
    uint64_t round_trips; /* times that a caller waited for a reply */
};

/* Totals of all sessions, lost ones too. */
struct remote_traffic remote_pool_traffic(struct remote_pool *pool);

void remote_session_release(struct remote_session *session); /* accepts NULL */
enum remote_state remote_session_state(struct remote_session *session);

/* Whether a lost session's worker is known to have crashed. */
bool remote_session_crashed(struct remote_session *session);

/* The server's default device. It, a context on it, and remote_build() can be used while the
 * session is still connecting: their messages follow the hello without waiting for its reply.
 * Queries wait. */
cl_device_id remote_session_device(struct remote_session *session);

/* All that the compiler of a ready session's device knows, which is more than its queries show. */
const char *remote_device_extensions(cl_device_id device);

/* Whether its driver has OpenCL C 3.0 but not all of 2.0, as PoCL's and NVIDIA's do. */
bool remote_device_skips_c_2(cl_device_id device);

/* Measured from the handshake, real transfers and probes. A rate is 0 until it is known. */
struct remote_link {
    uint64_t server_id;  /* the same in every run */
    const char *address; /* as configured; lasts as long as the pool */
    double round_trip_s;
    double up_bytes_per_s;
    double down_bytes_per_s;
    uint64_t up_measured_ns; /* when */
    uint64_t down_measured_ns;
};

struct remote_link remote_session_link(struct remote_session *session);

/* Measures the link in the background with `bytes` each way, unless a probe is under way. */
void remote_session_probe(struct remote_session *session, size_t bytes);

/* Starts making the recipe's program, inputs and all, and returns it at once, or NULL. While that
 * goes on CL_PROGRAM_BUILD_STATUS is CL_BUILD_IN_PROGRESS. clCreateKernel waits for it. */
cl_program remote_build(cl_context context, struct recipe *recipe);

enum remote_argument {
    REMOTE_ARGUMENT_VALUE,
    REMOTE_ARGUMENT_LOCAL,
    REMOTE_ARGUMENT_SAMPLER,
    REMOTE_ARGUMENT_READ_MEMORY,  /* __constant, or a read_only image */
    REMOTE_ARGUMENT_CONST_MEMORY, /* which a cast can write all the same */
    REMOTE_ARGUMENT_MEMORY,
    REMOTE_ARGUMENT_OTHER /* a pipe, a queue, or not known */
};

enum remote_argument remote_kernel_argument(cl_kernel kernel, cl_uint index);

/* These are about the context's first device. */
struct launch_limits remote_kernel_limits(cl_kernel kernel);

/* How the server's driver divides a work-group of one shape. */
struct remote_sub_groups {
    size_t dimensions;
    size_t group[3];
    size_t size;
    size_t count;
};

/* Returns false beyond the last sample. There are none for a device without sub-groups. */
bool remote_kernel_sub_groups(cl_kernel kernel, size_t index, struct remote_sub_groups *sample);

/*
 * The remote driver's command_sink. Commands are buffered until clFlush, clFinish or enough of
 * them, and only a read or a wait makes the server reply. Where no user event holds it back, a
 * write has taken its data by the time this returns, even a non-blocking one; it may wait for the
 * link to take it.
 *
 * clFinish returns an error if the session was lost, or if the server failed any creation or
 * command of the queue's context. Either way, nothing touches the program's memory after it
 * returns.
 */
cl_int remote_enqueue(cl_command_queue queue, const struct command *command, struct wait_list waits,
                      cl_event *event);

/* A clFlush for a caller who will soon wait itself, so no other thread is woken to take replies. */
void remote_push(cl_command_queue queue);

/* After clFinish failed: the kernel whose launch the server refused, or NULL. Only for comparing.
 */
cl_kernel remote_refused_kernel(cl_context context);

/* From now on the context's printf output is kept rather than shown. */
void remote_keep_output(cl_context context);

/* Hands over the malloc'd output of the finished commands, or returns NULL if there is none. */
char *remote_take_output(cl_context context, size_t *size);

/*
 * Server devices. Fills a layer's `table` so that the program sees the platform of the first server
 * that answers, and no other. If none does, or `pool` is NULL, it sees no platform.
 */
void remote_serve_devices(struct remote_pool *pool, cl_icd_dispatch *table);

/* Both are called under a session's lock. */
struct remote_counters {
    void *(*find)(const char *kernel_name); /* returns a counter that lasts, or NULL */
    void (*add)(void *counter);             /* the server has run a launch */
};

/* For the report on server devices. Call it before the pool starts. */
void remote_pool_count_launches(struct remote_pool *pool, struct remote_counters counters);

#endif
