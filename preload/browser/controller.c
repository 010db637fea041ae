#include "preload/browser/controller.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/thread.h"
#include "hwctl/scheduling.h"
#include "preload/browser/chromium/watcher.h"
#include "preload/browser/feed.h"
#include "preload/browser/milestones.h"
#include "preload/browser/notebook.h"
#include "preload/browser/report.h"
#include "preload/browser/steering.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#define TICK_MS 25
#define BLIND_NS (300 * NS_PER_MS)
#define SURVEY_NS (400 * NS_PER_MS)
#define BUSY_NS (100 * NS_PER_MS)
#define STOP_WAIT_MS 3000

static struct controller {
    struct gesture_tracker tracker;
    struct steering steering;
    struct crew crew;
    uint64_t surveyed_ns; /* in this gesture, or 0 */
    struct notebook notebook;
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
    if (gesture_tracker_is_sure(&controller.tracker))
        report_gesture(&controller.report, &controller.tracker, steering, setting, end_ns);
    if (steering_reset(steering, &controller.tracker.gesture))
        notebook_touch(&controller.notebook, end_ns);
    controller.surveyed_ns = 0;
}

/* The survey comes last, so that it never delays a setting. A renderer that starts in mid-gesture
 * is for a new page. */
static void follow_gesture(struct gesture_tracker *tracker, uint64_t now_ns)
{
    struct crew *crew = &controller.crew;
    bool is_first = !controller.surveyed_ns;
    if (is_first)
        crew_begin(crew, now_ns);
    else
        crew_watch(crew, now_ns);
    if (crew->busy_ns >= BUSY_NS)
        frames_note_busy(&tracker->frames, now_ns);
    check_frame_hooks(controller.steering.config, &tracker->gesture);
    steering_update(&controller.steering, tracker, clock_now_ns());
    if (is_first || now_ns > controller.surveyed_ns + SURVEY_NS) {
        if (crew_survey(crew) && !is_first)
            steering_note_navigation(&controller.steering, now_ns);
        controller.surveyed_ns = now_ns;
    }
}

static void await_work(const struct gesture_tracker *tracker)
{
    uint64_t due_ns = controller.notebook.due_ns, now_ns = clock_now_ns();
    if (tracker->active || tracker->key.next_ns)
        feed_wait(TICK_MS, false);
    else if (due_ns && due_ns <= now_ns)
        notebook_save(&controller.notebook);
    else
        feed_wait(due_ns ? (int)((due_ns - now_ns) / NS_PER_MS) + 1 : -1, true);
}

static void *control(UNUSED void *argument)
{
    struct gesture_tracker *tracker = &controller.tracker;
    struct steering *steering = &controller.steering;
    scheduling_be_prompt();
    if (steering->config->policy == POLICY_AUTO)
        notebook_open(&controller.notebook, steering->config, &steering->feedback.usual);
    while (!controller.stopping) {
        await_work(tracker);
        uint64_t now_ns = clock_now_ns();
        for (struct event event; feed_read(&event);) {
            if (event.type == EVENT_TITLE)
                steering_note_navigation(steering, event.time_ns);
            else
                gesture_tracker_add(tracker, &event);
        }
        gesture_tracker_advance(tracker, now_ns);
        watcher_pause(tracker->active);
        if (tracker->active)
            follow_gesture(tracker, now_ns);
    }
    gesture_tracker_finish(tracker, clock_now_ns());
    if (feed_frame_count() > 0 || tracker->gesture.start_ns)
        milestone_reach(MILESTONE_SHOWN);
    report_write(&controller.report);
    notebook_save(&controller.notebook);
    eventfd_write(controller.stopped_fd, 1);
    return NULL;
}

int controller_start(struct browser_config *config)
{
    controller.tracker.on_end = end_gesture;
    controller.steering.config = config;
    controller.steering.crew = &controller.crew;
    controller.crew.family = config->family;
    controller.crew.browser = getpid();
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
