#include "common/thread.h"
#include "preload/browser/feed.h"
#include "preload/browser/ring.h"
#include "tests/unit.h"

#include <sched.h>
#include <sys/wait.h>

#define EVENTS_EACH 20000

static struct ring ring;
static atomic_uint writers_done;

static void *write_events(void *argument)
{
    uint32_t writer = *(const uint32_t *)argument;
    for (uint64_t i = 1; i <= EVENTS_EACH; i++) {
        ring_write(&ring, &(struct event){i, EVENT_FRAME, writer, (float)i, (float)writer});
        /* A writer that is lapped in the middle of an event may tear it, which no real rate does.
         */
        while (i % 100 == 0 && ring.written / 200 < i / 100)
            sched_yield();
    }
    writers_done++;
    return NULL;
}

TEST(events_of_two_writers_arrive_whole_and_in_order)
{
    uint32_t numbers[2] = {0, 1};
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(thread_start(&threads[i], "writer", write_events, &numbers[i]), 0);
    uint64_t last[2] = {0, 0};
    uint32_t position = 0;
    for (bool finished = false; !finished; sched_yield()) {
        finished = writers_done == 2;
        for (struct event event; ring_read(&ring, &position, &event);
             last[event.id] = event.time_ns) {
            assert_in_range(event.id, 0, 1);
            assert_true(event.time_ns > last[event.id]);
            assert_true(event.x == (float)event.time_ns && event.y == (float)event.id);
        }
    }
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(position, 2 * EVENTS_EACH);
}

TEST(a_dead_writer_and_a_full_ring_hold_nothing_up)
{
    static struct ring own = {.written = UINT32_MAX - 5};
    uint32_t position = own.written++;
    struct event event;
    for (uint64_t i = 0; i < 20; i++)
        ring_write(&own, &(struct event){.time_ns = i});
    assert_true(ring_read(&own, &position, &event));
    assert_int_equal(event.time_ns, 0);
    for (uint64_t i = 0; i < RING_SLOTS + 7; i++)
        ring_write(&own, &(struct event){.time_ns = i});
    assert_true(ring_read(&own, &position, &event));
    assert_int_equal(event.time_ns, 7);
}

static void *send_input(UNUSED void *argument)
{
    feed_write((struct event){.type = EVENT_SCROLL, .y = 3});
    return NULL;
}

TEST(input_wakes_the_reader_and_another_process_can_add_only_frames)
{
    assert_int_equal(feed_open_browser(NULL), 0);
    pid_t child = fork();
    if (child == 0) {
        ring_write(ring_open_shared(), &(struct event){1, EVENT_TOUCH_DOWN, 7, 1, 1});
        _exit(0);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    pthread_t thread;
    assert_int_equal(thread_start(&thread, "input", send_input, NULL), 0);
    feed_wait(-1, true);
    pthread_join(thread, NULL);
    struct event event;
    assert_true(feed_read(&event) && event.type == EVENT_FRAME && event.id == 7);
    assert_true(feed_read(&event) && event.type == EVENT_SCROLL && event.y == 3);
    assert_false(feed_read(&event));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_of_two_writers_arrive_whole_and_in_order),
        cmocka_unit_test(a_dead_writer_and_a_full_ring_hold_nothing_up),
        cmocka_unit_test(input_wakes_the_reader_and_another_process_can_add_only_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
