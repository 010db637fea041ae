/* The floor for any remote OpenCL: the same bytes over a bare socket to another process, which
 * takes all of them and then sends them back. */
#include "bench/speed/trial.h"
#include "common/clock.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/wait.h>

#define SMALL_MESSAGE 64

static int connection;

static void require(bool succeeded, const char *what)
{
    if (!succeeded)
        trial_fail("cannot %s: %s", what, strerror(errno));
}

static void send_all(const void *bytes, size_t size)
{
    require(send(connection, bytes, size, MSG_NOSIGNAL) == (ssize_t)size, "send");
}

static bool receive_all(void *bytes, size_t size)
{
    return recv(connection, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

static void echo(void)
{
    struct attempt attempt;
    AUTO_FREE void *bytes = NULL;
    while (receive_all(&attempt, sizeof attempt)) {
        bytes = trial_reallocate(bytes, attempt.size);
        send_all("", 1);
        while (attempt.rounds-- > 0 && receive_all(bytes, attempt.size))
            send_all(bytes, attempt.size);
    }
}

static void run_frame(struct attempt *attempt)
{
    AUTO_FREE void *input = trial_reallocate(NULL, attempt->size);
    AUTO_FREE void *output = trial_reallocate(NULL, attempt->size);
    send_all(attempt, sizeof *attempt);
    require(receive_all(output, 1), "receive");
    for (uint64_t round = 0; round < attempt->rounds; round++) {
        trial_fill_random(input, attempt->size);
        uint64_t start = clock_now_ns();
        send_all(input, attempt->size);
        require(receive_all(output, attempt->size), "receive");
        attempt->timed_ns += clock_now_ns() - start;
        if (memcmp(input, output, attempt->size) != 0)
            trial_fail("the echo differs from what was sent");
    }
}

static void run_finish(struct attempt *attempt)
{
    attempt->size = SMALL_MESSAGE;
    run_frame(attempt);
}

static void connect_pair(int ends[2])
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *name = (struct sockaddr *)&address;
    socklen_t size = sizeof address;
    AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM, 0);
    require(listener >= 0 && bind(listener, name, size) == 0 && listen(listener, 1) == 0 &&
                getsockname(listener, name, &size) == 0,
            "listen");
    require((ends[0] = socket(AF_INET, SOCK_STREAM, 0)) >= 0 && connect(ends[0], name, size) == 0 &&
                (ends[1] = accept(listener, NULL, NULL)) >= 0,
            "connect");
    for (int i = 0; i < 2; i++)
        setsockopt(ends[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

int main(void)
{
    static const struct trial trials[] = {
        {"finish", run_finish}, {"frame", run_frame}, {"blocking", run_frame}, {0}};
    int ends[2];
    connect_pair(ends);
    pid_t child = fork();
    require(child >= 0, "fork");
    connection = ends[child == 0];
    close(ends[child != 0]);
    if (child == 0) {
        echo();
        return 0;
    }
    int status = trial_serve(trials);
    close(connection);
    waitpid(child, NULL, 0);
    return status;
}
