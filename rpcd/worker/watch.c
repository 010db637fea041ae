#include "rpcd/worker/watch.h"

#include "common/clock.h"
#include "common/options.h"
#include "common/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

/* How soon to look again when another thread is sending, or the greeting has yet to set the pace.
 */
#define RETRY_MS 20

/* For last words. */
#define PATIENCE_MS 500

/* A client that leaves a launch sooner has not given up on the device. */
#define ABANDONED_AFTER_NS NS_PER_S

/* No launch outlives its client by more. */
#define LAST_LAUNCH_NS NS_PER_S
#define LINGERING_LOOK_MS 100

#define OUTPUT_BACKLOG (64 * KIB)

/* With this much unread, it may be our full window that keeps the client silent. */
#define UNREAD_THAT_EXCUSES (16 * 1024)

static struct {
    struct peer *peer;
    const struct session *session;
    int alarm; /* an eventfd, written by the signal handler */
    _Atomic int crash_signal;
    bool has_client;
    _Atomic uint64_t parted_ns; /* when the worker began to linger, or 0 */
    bool drain_due;
    uint32_t grace_ms;
    uint64_t sent; /* bytes, when last looked at */
    uint64_t last_sent_ns;
} watch;

static void die_of(int number)
{
    signal(number, SIG_DFL);
    sigset_t just_this;
    sigemptyset(&just_this);
    sigaddset(&just_this, number);
    pthread_sigmask(SIG_UNBLOCK, &just_this, NULL);
    raise(number);
}

static void send_totals(void)
{
    uint64_t held_since_ns = watch.session->timeline.held_since_ns;
    struct report report = {
        .kind = REPORT_TOTALS,
        .was_abandoned = !watch.crash_signal && held_since_ns &&
                         clock_now_ns() - held_since_ns >= ABANDONED_AFTER_NS,
        .lingers = watch.parted_ns != 0,
        .launches = watch.session->launches,
        .bytes_received = channel_bytes_received(watch.peer->channel),
        .bytes_sent = channel_bytes_sent(watch.peer->channel),
    };
    control_send(WORKER_CONTROL_FD, &report, sizeof report, -1);
}

/* Two threads may see the end at once. The later one waits here, or its exit could come first. */
static void report_totals(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, send_totals);
}

noreturn void watch_end_process(void)
{
    report_totals();
    /* The client may hang up before a crash has run its course, and rpcd must still see it. */
    if (watch.crash_signal)
        die_of(watch.crash_signal);
    _exit(STATUS_DONE);
}

void watch_part_with_client(void)
{
    uint64_t now_ns = clock_now_ns();
    if (!builder_is_busy(&watch.session->builder))
        watch_end_process();
    atomic_compare_exchange_strong(&watch.parted_ns, &(uint64_t){0}, now_ns);
    if (watch.session->timeline.first_suspect && now_ns > watch.parted_ns + LAST_LAUNCH_NS)
        watch_end_process();
    watch.peer->error = -EPIPE;
    report_totals();
}

/* Keeps the lock, so that nothing follows. */
static void say_last_words(const Wire__Reply *reply)
{
    struct peer *peer = watch.peer;
    for (int waited = 0; pthread_mutex_trylock(&peer->sending) != 0; waited += RETRY_MS) {
        if (waited >= PATIENCE_MS)
            return;
        poll(NULL, 0, RETRY_MS);
    }
    if (channel_put_message(peer->channel, &reply->base) == 0)
        channel_flush(peer->channel);
}

/* Encrypting is not safe here, so the watch is given a moment to do it. */
static void on_crash(int number)
{
    watch.crash_signal = number;
    if (write(watch.alarm, &(uint64_t){1}, sizeof(uint64_t)) > 0)
        poll(NULL, 0, 4 * PATIENCE_MS);
    die_of(number);
}

static void announce_crash(void)
{
    Wire__Crash crash = WIRE__CRASH__INIT;
    crash.signal = (uint32_t)watch.crash_signal;
    crash.first_suspect = watch.session->timeline.first_suspect;
    crash.last_suspect = crash.first_suspect ? watch.session->timeline.last_suspect : 0;
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.kind_case = WIRE__REPLY__KIND_CRASH;
    reply.crash = &crash;
    if (watch.peer->greeted)
        say_last_words(&reply);
    if (watch.peer->channel)
        report_totals();
    die_of(watch.crash_signal);
}

static void take_order(void)
{
    struct order order;
    int fd = -1;
    if (control_receive(WORKER_CONTROL_FD, &order, sizeof order, &fd) < 0)
        _exit(STATUS_DONE);
    if (order.kind == ORDER_SERVE) {
        int result = peer_attach(watch.peer, fd, &order);
        explicit_bzero(&order.secrets, sizeof order.secrets);
        if (result < 0)
            _exit(STATUS_FAILED);
        watch.has_client = true;
        watch.last_sent_ns = clock_now_ns();
    } else if (order.kind == ORDER_DRAIN) {
        watch.drain_due = true;
        watch.grace_ms = order.grace_ms;
    } else {
        struct refusal refusal;
        say_last_words(
            refusal_reply(&refusal, WIRE__REFUSAL__CAUSE__REVOKED, "the key has been revoked"));
        watch_end_process();
    }
}

/* The kernel knows when bytes last came, whether or not they have been read. */
static bool client_is_silent(int fd)
{
    struct tcp_info info;
    int unread = 0;
    return getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0 &&
           info.tcpi_last_data_recv > watch.peer->timeout_ms && ioctl(fd, FIONREAD, &unread) == 0 &&
           unread < UNREAD_THAT_EXCUSES;
}

static void put_drain_notice(struct channel *channel)
{
    Wire__Drain drain = WIRE__DRAIN__INIT;
    drain.grace_ms = watch.grace_ms;
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.kind_case = WIRE__REPLY__KIND_DRAIN;
    reply.drain = &drain;
    watch.drain_due = channel_put_message(channel, &reply.base) < 0;
}

/* Two looks a period, and a heartbeat if nothing went between them, keep every silence shorter. */
static int look_interval_ms(void)
{
    return (int)watch.peer->heartbeat_ms / 2;
}

static void put_heartbeat_if_due(struct channel *channel)
{
    uint64_t now = clock_now_ns();
    if (now - watch.last_sent_ns < (uint64_t)look_interval_ms() * NS_PER_MS)
        return;
    if (channel_bytes_sent(channel) == watch.sent)
        channel_put_heartbeat(channel);
    channel_flush(channel);
    watch.sent = channel_bytes_sent(channel);
    watch.last_sent_ns = now;
}

enum {
    CONTROL,
    ALARM,
    CLIENT,
    OUTPUT,
    SOURCE_COUNT
};

/* Sends what is due, says what to wait for, and returns for how long. */
static int attend_to_client(struct pollfd *sources)
{
    struct peer *peer = watch.peer;
    bool has_output = sources[OUTPUT].revents;
    sources[CLIENT] = (struct pollfd){channel_fd(peer->channel), POLLRDHUP, 0};
    sources[OUTPUT].fd = -1;
    if (client_is_silent(sources[CLIENT].fd)) {
        log_warn("dropped %s: silent for %g s", peer->name, peer->timeout_ms / 1000.0);
        watch_end_process();
    }
    if (pthread_mutex_trylock(&peer->sending) != 0)
        return RETRY_MS;

    bool greeted = peer->greeted;
    if (greeted && watch.drain_due)
        put_drain_notice(peer->channel);
    if (has_output)
        peer_put_output(peer);
    put_heartbeat_if_due(peer->channel);
    if (channel_flush(peer->channel) == -EAGAIN)
        sources[CLIENT].events |= POLLOUT;
    if (greeted && channel_queued(peer->channel) < OUTPUT_BACKLOG)
        sources[OUTPUT].fd = peer->output;
    pthread_mutex_unlock(&peer->sending);
    return greeted ? look_interval_ms() : RETRY_MS;
}

static int linger(struct pollfd *sources)
{
    watch_part_with_client();
    sources[CLIENT].fd = sources[OUTPUT].fd = -1;
    return LINGERING_LOOK_MS;
}

static void *keep_watch(UNUSED void *nothing)
{
    struct pollfd sources[SOURCE_COUNT] = {
        [CONTROL] = {WORKER_CONTROL_FD, POLLIN, 0},
        [ALARM] = {watch.alarm, POLLIN, 0},
        [CLIENT] = {-1, 0, 0},
        [OUTPUT] = {-1, POLLIN, 0},
    };
    for (;;) {
        int timeout_ms = watch.parted_ns    ? linger(sources)
                         : watch.has_client ? attend_to_client(sources)
                                            : -1;
        if (poll(sources, SOURCE_COUNT, timeout_ms) < 0)
            continue;
        if (sources[ALARM].revents)
            announce_crash();
        if (sources[CLIENT].revents & (POLLRDHUP | POLLHUP | POLLERR))
            watch_part_with_client();
        if (sources[CONTROL].revents)
            take_order();
    }
    return NULL;
}

static int capture_output(struct peer *peer)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0 ||
        dup2(ends[1], STDOUT_FILENO) < 0)
        return -errno;
    close(ends[1]);
    peer->output = ends[0];
    return 0;
}

int watch_start(struct peer *peer, const struct session *session, struct error *error)
{
    watch.peer = peer;
    watch.session = session;
    watch.alarm = eventfd(0, EFD_CLOEXEC);
    int result = watch.alarm < 0 ? -errno : capture_output(peer);
    pthread_t thread;
    if (result == 0)
        result = thread_start(&thread, "watch", keep_watch, NULL);
    if (result < 0)
        return error_set(error, result, "cannot start the worker's watch: %s", strerror(-result));

    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    for (size_t i = 0; i < ARRAY_SIZE(crashes); i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = on_crash}, NULL);
    return 0;
}
