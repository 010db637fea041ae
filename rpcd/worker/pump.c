#include "rpcd/worker/pump.h"

#include "common/thread.h"
#include "rpcd/worker/allocate.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

/* How soon to look again when another thread is sending. */
#define RETRY_MS 5

enum source {
    INPUT,
    OUTPUT,
    STOP,
    SOURCE_COUNT
};

struct pump {
    struct channel *channel;
    pthread_mutex_t *sending;
    pthread_t thread;
    int epoll;
    int sources[SOURCE_COUNT]; /* the first two are copies of the socket, each armed by itself */

    pthread_mutex_t receiving;
    atomic_size_t limit; /* 0 unless lent */
    atomic_bool has_input;
};

static int arm(struct pump *pump, int operation, enum source source, uint32_t events)
{
    struct epoll_event event = {events | EPOLLONESHOT, {.u32 = source}};
    return epoll_ctl(pump->epoll, operation, pump->sources[source], &event);
}

/* A failure is left for the worker's own thread to meet, here and in sending. */
static void take_input(struct pump *pump)
{
    pthread_mutex_lock(&pump->receiving);
    size_t limit = pump->limit;
    int result = limit ? channel_read_ahead(pump->channel, limit) : -ENOBUFS;
    if (result == 0)
        pump->has_input = true;
    if (result == 0 || result == -EAGAIN)
        arm(pump, EPOLL_CTL_MOD, INPUT, EPOLLIN);
    pthread_mutex_unlock(&pump->receiving);
}

/* Returns false if it must be tried again. */
static bool send_backlog(struct pump *pump)
{
    if (pthread_mutex_trylock(pump->sending) != 0)
        return false;
    if (channel_flush(pump->channel) == -EAGAIN)
        pump_push(pump);
    pthread_mutex_unlock(pump->sending);
    return true;
}

static void *run(void *argument)
{
    struct pump *pump = argument;
    for (bool owes_output = false;;) {
        struct epoll_event events[SOURCE_COUNT];
        int count = epoll_wait(pump->epoll, events, SOURCE_COUNT, owes_output ? RETRY_MS : -1);
        for (int i = 0; i < count; i++) {
            if (events[i].data.u32 == STOP)
                return NULL;
            if (events[i].data.u32 == INPUT)
                take_input(pump);
            else
                owes_output = true;
        }
        owes_output = owes_output && !send_backlog(pump);
    }
}

static void destroy(struct pump *pump)
{
    cleanup_close(&pump->epoll);
    for (int source = 0; source < SOURCE_COUNT; source++)
        cleanup_close(&pump->sources[source]);
    free(pump);
}

struct pump *pump_start(struct channel *channel, pthread_mutex_t *sending)
{
    struct pump *pump = allocate(1, sizeof *pump);
    pump->channel = channel;
    pump->sending = sending;
    pthread_mutex_init(&pump->receiving, NULL);
    pump->epoll = epoll_create1(EPOLL_CLOEXEC);
    pump->sources[INPUT] = fcntl(channel_fd(channel), F_DUPFD_CLOEXEC, 0);
    pump->sources[OUTPUT] = fcntl(channel_fd(channel), F_DUPFD_CLOEXEC, 0);
    pump->sources[STOP] = eventfd(0, EFD_CLOEXEC);
    if (arm(pump, EPOLL_CTL_ADD, INPUT, 0) == 0 && arm(pump, EPOLL_CTL_ADD, OUTPUT, 0) == 0 &&
        arm(pump, EPOLL_CTL_ADD, STOP, EPOLLIN) == 0 &&
        thread_start(&pump->thread, "pump", run, pump) == 0)
        return pump;
    destroy(pump);
    return NULL;
}

void pump_stop(struct pump *pump)
{
    if (!pump)
        return;
    eventfd_write(pump->sources[STOP], 1);
    pthread_join(pump->thread, NULL);
    destroy(pump);
}

void pump_lend(struct pump *pump, size_t limit)
{
    pump->has_input = channel_has_input(pump->channel);
    pump->limit = limit;
    arm(pump, EPOLL_CTL_MOD, INPUT, EPOLLIN);
}

void pump_reclaim(struct pump *pump)
{
    pump->limit = 0;
    pthread_mutex_lock(&pump->receiving);
    arm(pump, EPOLL_CTL_MOD, INPUT, 0);
    pthread_mutex_unlock(&pump->receiving);
}

bool pump_has_input(const struct pump *pump)
{
    return pump->has_input;
}

void pump_push(struct pump *pump)
{
    arm(pump, EPOLL_CTL_MOD, OUTPUT, EPOLLOUT);
}
