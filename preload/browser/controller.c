#include "preload/browser/controller.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/thread.h"
#include "preload/browser/chromium/watcher.h"
#include "preload/browser/feed.h"
#include "preload/browser/report.h"
#include "preload/browser/steering.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#define TICK_MS 25
#define BLIND_NS (300 * NS_PER_MS)
#define STOP_WAIT_MS 3000

static struct controller {
    struct gesture_tracker tracker;
    struct steering steering;
    struct report report;
    _Atomic pid_t process; /* where the thread runs, or 0 */
    atomic_bool stopping;
    int stopped_fd;
} controller;

/* A browser that has been scrolled for a while has surely drawn its window. */
static void check_frame_hooks(struct browser_config *config, const struct gesture *gesture)
{
    if (config->policy == POLICY_OBSERVE || feed_frame_count() > 0 || gesture->moving_ns < BLIND_NS)
        return;
    log_warn(
        "no presented frames can be seen with this graphics driver; the browser runs as usual");
    config->policy = POLICY_OBSERVE;
    steering_finish(&controller.steering);
}

static void end_gesture(UNUSED void *context, uint64_t end_ns)
{
    struct steering *steering = &controller.steering;
    const struct fps_setting *setting = steering_finish(steering);
    report_gesture(&controller.report, &controller.tracker, steering, setting, end_ns);
    steering_reset(steering);
}

static void *control(UNUSED void *argument)
{
    struct gesture_tracker *tracker = &controller.tracker;
    while (!controller.stopping) {
        feed_wait_for_input(tracker->active ? TICK_MS : -1);
        uint64_t now_ns = clock_now_ns();
        for (struct event event; feed_read(&event);)
            gesture_tracker_add(tracker, &event);
        gesture_tracker_advance(tracker, now_ns);
        watcher_pause(tracker->active);
        if (tracker->active) {
            check_frame_hooks(controller.steering.config, &tracker->gesture);
            steering_update(&controller.steering, tracker, clock_now_ns());
        }
    }
    gesture_tracker_finish(tracker, clock_now_ns());
    report_write(&controller.report);
    eventfd_write(controller.stopped_fd, 1);
    return NULL;
}

int controller_start(struct browser_config *config)
{
    controller.tracker.on_end = end_gesture;
    controller.steering.config = config;
    controller.report.settings = config->settings;
    controller.stopped_fd = eventfd(0, EFD_CLOEXEC);
    if (controller.stopped_fd < 0)
        return -errno;
    pthread_t thread;
    int status = thread_start(&thread, "eoffload", control, NULL);
    if (status < 0)
        return status;
    pthread_detach(thread);
    controller.process = getpid();
    return 0;
}

void controller_stop(void)
{
    if (!controller.process || controller.process != getpid() ||
        atomic_exchange(&controller.stopping, true))
        return;
    feed_wake();
    poll(&(struct pollfd){.fd = controller.stopped_fd, .events = POLLIN}, 1, STOP_WAIT_MS);
}
