#include "wire/waiter.h"

#include "common/clock.h"
#include "common/macros.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sched.h>

/* The same machine, a virtual machine's host, or a data centre. Over gigabit Ethernet or Wi-Fi a
 * download's packets also come close together, but looking out for them would only waste energy. */
#define NEAR_ROUND_TRIP_US 80

#define SHORT_WAIT_NS (200 * NS_PER_US)
#define MOST_CREDIT 8
#define LONG_WAIT_PRICE 2

void waiter_init(struct waiter *waiter, int socket)
{
    struct tcp_info info = {.tcpi_min_rtt = UINT32_MAX};
    getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    waiter->peer_is_near = info.tcpi_min_rtt < NEAR_ROUND_TRIP_US;
    waiter->credit = 0;
}

int waiter_poll(struct waiter *waiter, struct pollfd *sources, nfds_t count, int timeout_ms)
{
    if (!waiter->peer_is_near)
        return poll(sources, count, timeout_ms);

    uint64_t short_until_ns = clock_now_ns() + SHORT_WAIT_NS;
    int credit = waiter->credit, ready = 0;
    /* Yielding, since what we wait for may need this very core. */
    while (credit > 0 && (ready = poll(sources, count, 0)) == 0 && clock_now_ns() < short_until_ns)
        sched_yield();
    if (ready == 0)
        ready = poll(sources, count, timeout_ms);

    credit += clock_now_ns() < short_until_ns ? 1 : -LONG_WAIT_PRICE;
    waiter->credit = MIN(MAX(credit, 0), MOST_CREDIT);
    return ready;
}
