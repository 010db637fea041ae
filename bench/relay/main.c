#include "bench/relay/link.h"
#include "common/clock.h"
#include "common/options.h"
#include "common/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/prctl.h>

static const char description[] =
    "Passes TCP from a port on 127.0.0.1 to PORT there, with a delay and a bandwidth.\n"
    "With --control, each of these lines on standard input is answered with the counts:\n"
    "  link MS MB_S              set the round trip and the rate\n"
    "  preset NAME               or those of lan, campus, ec2 or loopback\n"
    "  cut BYTES up|down|both    close all connections after so many more bytes\n"
    "  freeze BYTES up|down|both pass nothing after so many more bytes\n"
    "  mend                      thaw, and forget a fault that has not struck\n"
    "  reset                     count bytes and round trips from 0\n"
    "  counts";

/* The networks of Eom et al., "Machine Learning-based Runtime Scheduler for Mobile Offloading
 * Framework", table I. */
static const struct {
    const char *name;
    double round_trip_ms;
    double megabytes_a_second;
} presets[] = {{"loopback", 0, 0}, {"lan", 10.8, 6.5}, {"campus", 15.5, 2.46}, {"ec2", 74, 0.178}};

static int set_link(struct link *link, double round_trip_ms, double megabytes_a_second)
{
    if (round_trip_ms < 0 || round_trip_ms > 1e6 ||
        (megabytes_a_second != 0 && megabytes_a_second < 1e-6))
        return -EINVAL;
    link->round_trip_ns = (uint64_t)(round_trip_ms * NS_PER_MS);
    link->rate = megabytes_a_second * 1e6;
    return 0;
}

static int set_preset(struct link *link, const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(presets); i++) {
        if (text_same_name(presets[i].name, name))
            return set_link(link, presets[i].round_trip_ms, presets[i].megabytes_a_second);
    }
    return -EINVAL;
}

static int set_fault(struct link *link, enum fault_kind kind, const char *bytes, const char *way)
{
    bool both = strcmp(way, "both") == 0;
    struct fault fault = {
        kind, {both || strcmp(way, "up") == 0, both || strcmp(way, "down") == 0}, 0};
    if (text_parse_unsigned(bytes, &fault.bytes_left) < 0 ||
        !(fault.counts[UP] || fault.counts[DOWN]))
        return -EINVAL;
    link_set_fault(link, fault);
    return 0;
}

static int obey(struct link *link, const char *line)
{
    char verb[32] = "", first[32] = "", second[32] = "";
    sscanf(line, "%31s %31s %31s", verb, first, second);
    double round_trip_ms, rate;
    if (strcmp(verb, "link") == 0 && text_parse_double(first, &round_trip_ms) == 0 &&
        text_parse_double(second, &rate) == 0)
        return set_link(link, round_trip_ms, rate);
    if (strcmp(verb, "preset") == 0)
        return set_preset(link, first);
    if (strcmp(verb, "cut") == 0)
        return set_fault(link, FAULT_CUT, first, second);
    if (strcmp(verb, "freeze") == 0)
        return set_fault(link, FAULT_FREEZE, first, second);
    if (strcmp(verb, "mend") == 0) {
        link->frozen = false;
        link->fault.kind = FAULT_NONE;
        return 0;
    }
    if (strcmp(verb, "reset") == 0) {
        link_reset_counts(link);
        return 0;
    }
    return strcmp(verb, "counts") == 0 ? 0 : -EINVAL;
}

/* Returns false at the end of the input, which is unbuffered so that poll sees all of it. */
static bool answer_line(struct link *link)
{
    char line[128];
    if (!fgets(line, sizeof line, stdin))
        return false;
    if (obey(link, line) < 0)
        puts("{\"error\":\"not a command; see relay --help\"}");
    else
        printf("{\"bytes_up\":%" PRIu64 ",\"bytes_down\":%" PRIu64 ",\"round_trips\":%" PRIu64
               ",\"accepted\":%" PRIu64 ",\"faults\":%" PRIu64 "}\n",
               link->delivered[UP], link->delivered[DOWN], link->round_trips, link->accepted,
               link->faults);
    return true;
}

static struct sockaddr_in loopback(uint64_t port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

/* Returns the socket, or a negative errno. */
static int listen_on(uint64_t port)
{
    struct sockaddr_in address = loopback(port);
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, &address, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, &address, &size) < 0)
        return -errno;
    printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
    return fd;
}

static int make_prompt(int fd)
{
    if (fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
        return -1;
    return setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static void accept_client(struct link *link, int listener, uint64_t server_port)
{
    struct sockaddr_in address = loopback(server_port);
    int client = accept(listener, NULL, NULL);
    if (client < 0)
        return;
    int server = socket(AF_INET, SOCK_STREAM, 0);
    if (server >= 0 && connect(server, &address, sizeof address) == 0 && make_prompt(client) == 0 &&
        make_prompt(server) == 0) {
        link_add(link, client, server);
        return;
    }
    cleanup_close(&client);
    cleanup_close(&server);
}

static void serve(struct link *link, int listener, uint64_t server_port, bool control)
{
    for (;;) {
        static struct pollfd fds[2 + DIRECTIONS * LINK_MOST_CONNECTIONS];
        fds[0] = (struct pollfd){.fd = listener, .events = POLLIN};
        fds[1] = (struct pollfd){.fd = control ? STDIN_FILENO : -1, .events = POLLIN};
        uint64_t wake = link_watch(link, fds + 2), now = clock_now_ns();
        struct timespec timeout = clock_timespec(wake - MIN(wake, now));
        ppoll(fds, 2 + DIRECTIONS * link->connection_count, wake == UINT64_MAX ? NULL : &timeout,
              NULL);
        if (fds[0].revents)
            accept_client(link, listener, server_port);
        if (fds[1].revents && !answer_line(link))
            return;
        link_move(link);
    }
}

int main(int argc, char **argv)
{
    uint64_t port = 0, server_port;
    const char *preset = NULL;
    double round_trip_ms = 0, rate = 0;
    bool control = false;
    const struct flag flags[] = {
        {"listen", "PORT", "the port to listen on (any free one)", .count = &port},
        {"preset", "NAME", "lan, campus, ec2 or loopback", .text = &preset},
        {"round-trip", "MS", "the delay there and back (0)", .number = &round_trip_ms},
        {"rate", "MB_S", "millions of bytes a second, each way (no limit)", .number = &rate},
        {"control", NULL, "obey standard input, and end with it", .is_set = &control},
        {0},
    };
    const struct options options = {"relay", "PORT", description, flags, 1, 1, false};
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    struct link link = {.connections = LIST_INITIALIZER(link.connections)};
    if (text_parse_unsigned(argv[0], &server_port) < 0 || MAX(server_port, port) > UINT16_MAX)
        return options_wrong_call(&options, "a port is a number up to 65535");
    if (set_link(&link, round_trip_ms, rate) < 0)
        return options_wrong_call(&options, "no link has %g ms and %g MB/s", round_trip_ms, rate);
    if (preset && set_preset(&link, preset) < 0)
        return options_wrong_call(&options, "there is no preset \"%s\"", preset);

    setvbuf(stdin, NULL, _IONBF, 0);
    setvbuf(stdout, NULL, _IOLBF, 0);
    prctl(PR_SET_TIMERSLACK, 1UL);
    int listener = listen_on(port);
    if (listener < 0) {
        fprintf(stderr, "relay: cannot listen on port %" PRIu64 ": %s\n", port,
                strerror(-listener));
        return STATUS_FAILED;
    }
    serve(&link, listener, server_port, control);
    link_close_all(&link);
    return STATUS_DONE;
}
