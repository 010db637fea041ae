#include "wire/pairing/invitation.h"

#include "common/clock.h"
#include "common/log.h"

#include <errno.h>
#include <poll.h>

#define MOST_CALLERS 64

struct invitation {
    struct key_ring ring;
    struct pollfd sockets[MOST_CALLERS + 1]; /* the listener is the last */
    struct handshake *handshakes[MOST_CALLERS];
    char addresses[MOST_CALLERS][ADDRESS_TEXT_SIZE];
    size_t next; /* the place of the next caller, who pushes the oldest out */
    unsigned wrong_tries;
};

/* This clock goes on while the machine sleeps. */
static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return clock_ns(now) / NS_PER_MS;
}

static void hang_up(struct invitation *invitation, size_t place)
{
    handshake_free(TAKE(invitation->handshakes[place]));
    cleanup_close(&invitation->sockets[place].fd);
    invitation->sockets[place] = (struct pollfd){-1, POLLIN, 0};
}

static void take_call(struct invitation *invitation)
{
    struct sockaddr_storage peer;
    int fd = accept4(invitation->sockets[MOST_CALLERS].fd, (struct sockaddr *)&peer,
                     &(socklen_t){sizeof peer}, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return;
    size_t place = invitation->next++ % MOST_CALLERS;
    hang_up(invitation, place);
    invitation->sockets[place].fd = fd;
    address_format((struct sockaddr *)&peer, invitation->addresses[place]);
    if (!(invitation->handshakes[place] = handshake_start_server(fd, &invitation->ring)))
        hang_up(invitation, place);
}

/* Returns -EAGAIN while the wait goes on. */
static int attend(struct invitation *invitation, size_t place, struct meeting *meeting,
                  struct error *error)
{
    struct pollfd *socket = &invitation->sockets[place];
    int result = handshake_step(invitation->handshakes[place], error);
    if (result > 0) {
        socket->events = (short)result;
        return -EAGAIN;
    }
    if (result == 0) {
        int fd = socket->fd;
        socket->fd = -1;
        return meeting_begin(meeting, fd, invitation->handshakes[place], error);
    }
    hang_up(invitation, place);
    if (result != -EACCES)
        return -EAGAIN;
    log_warn("%s tried a wrong code", invitation->addresses[place]);
    if (++invitation->wrong_tries < INVITATION_WRONG_TRIES)
        return -EAGAIN;
    return error_set(error, -EACCES, "the code has expired after %d wrong tries; invite again",
                     INVITATION_WRONG_TRIES);
}

static int wait_until(struct invitation *invitation, uint64_t deadline_ms, struct meeting *meeting,
                      struct error *error)
{
    const int tick_ms = 250;
    int result = -EAGAIN;
    while (result == -EAGAIN) {
        int ready = poll(invitation->sockets, ARRAY_SIZE(invitation->sockets), tick_ms);
        if (now_ms() >= deadline_ms)
            return error_set(error, -ETIMEDOUT, "the code has expired unused; invite again");
        for (size_t i = 0; i < MOST_CALLERS && ready > 0 && result == -EAGAIN; i++) {
            if (invitation->sockets[i].revents)
                result = attend(invitation, i, meeting, error);
        }
        if (ready > 0 && invitation->sockets[MOST_CALLERS].revents)
            take_call(invitation);
    }
    return result;
}

int invitation_await(int listener, const struct key *code, double seconds, struct meeting *meeting,
                     struct error *error)
{
    struct invitation invitation = {0};
    for (size_t i = 0; i <= MOST_CALLERS; i++)
        invitation.sockets[i] = (struct pollfd){i < MOST_CALLERS ? -1 : listener, POLLIN, 0};
    int result =
        key_ring_add(&invitation.ring, code) < 0
            ? error_set(error, -ENOMEM, "out of memory")
            : wait_until(&invitation, now_ms() + (uint64_t)(seconds * 1000), meeting, error);
    for (size_t i = 0; i < MOST_CALLERS; i++)
        hang_up(&invitation, i);
    key_ring_clear(&invitation.ring);
    return result;
}
