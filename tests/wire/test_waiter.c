#include "tests/unit.h"
#include "wire/waiter.h"

#include <sys/socket.h>

TEST(a_peer_at_an_unknown_distance_is_not_near)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    struct waiter waiter;
    waiter_init(&waiter, fd);
    assert_false(waiter.peer_is_near);
}

TEST(an_eager_waiter_answers_as_poll_does_and_gives_up_on_a_quiet_peer)
{
    int fds[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
    struct waiter waiter = {.peer_is_near = true, .credit = 1000};
    struct pollfd source = {fds[0], POLLIN | POLLOUT, 0};
    assert_int_equal(waiter_poll(&waiter, &source, 1, -1), 1);
    assert_int_equal(source.revents, POLLOUT);
    assert_true(waiter.credit > 0);

    source.events = POLLIN;
    for (int i = 0; i < 4; i++)
        assert_int_equal(waiter_poll(&waiter, &source, 1, 1), 0);
    assert_int_equal(waiter.credit, 0);
    close(fds[0]);
    close(fds[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_peer_at_an_unknown_distance_is_not_near),
        cmocka_unit_test(an_eager_waiter_answers_as_poll_does_and_gives_up_on_a_quiet_peer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
