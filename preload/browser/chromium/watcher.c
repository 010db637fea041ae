#include "preload/browser/chromium/watcher.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/thread.h"
#include "preload/browser/chromium/page.h"
#include "preload/browser/feed.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>

#define PERIOD_NS (500 * NS_PER_MS)
#define LARGE_CHANGE 0.3

/* The time origin tells one document from the next, and needs no URL. */
static const char probe_script[] = "() => [document.readyState === 'complete', "
                                   "performance.timeOrigin, "
                                   "document.getElementsByTagName('*').length]";

static struct watcher {
    const struct fps_model *model;
    struct page page;
    double origin; /* of the document whose features were last taken */
    double nodes;
    atomic_bool paused;
    pthread_mutex_t mutex; /* for what follows */
    struct fps_page_vector vector;
} watcher = {.mutex = PTHREAD_MUTEX_INITIALIZER};

void watcher_pause(bool paused)
{
    watcher.paused = paused;
}

struct fps_page_vector watcher_page(void)
{
    pthread_mutex_lock(&watcher.mutex);
    struct fps_page_vector page = watcher.vector;
    pthread_mutex_unlock(&watcher.mutex);
    return page;
}

/* A page whose features cannot be taken counts as the average one. */
static void take_features(void)
{
    json_auto_t *features = page_features(&watcher.page);
    struct fps_page_vector vector = {0};
    if (features)
        vector = fps_model_project(watcher.model, features);
    pthread_mutex_lock(&watcher.mutex);
    watcher.vector = vector;
    pthread_mutex_unlock(&watcher.mutex);
    log_info("took %zu features of a page of %.0f nodes", json_object_size(features),
             watcher.nodes);
}

/* Returns 0, -EAGAIN if it is worth another look soon, or -EIO if DevTools does not answer. */
static int look(void)
{
    int status = page_attach_to_front(&watcher.page);
    if (status < 0)
        return status == -ENOENT ? 0 : status;
    json_auto_t *probe = page_call(&watcher.page, probe_script, NULL);
    int loaded;
    double origin;
    double nodes;
    if (json_unpack(probe, "[bFF]", &loaded, &origin, &nodes) < 0) {
        page_detach(&watcher.page);
        return 0;
    }
    if (origin == watcher.origin && fabs(nodes - watcher.nodes) <= LARGE_CHANGE * watcher.nodes)
        return 0;
    if (!loaded || watcher.paused)
        return -EAGAIN;
    watcher.origin = origin;
    watcher.nodes = nodes;
    take_features();
    return 0;
}

/* A load, a tab switch and a large change all present frames, so a still window costs no more than
 * the timer. */
static void *watch(UNUSED void *argument)
{
    bool answered = false;
    for (uint32_t seen = 0;;) {
        struct timespec period = clock_timespec(PERIOD_NS);
        nanosleep(&period, NULL);
        uint32_t frames = feed_frame_count();
        if (frames == seen || watcher.paused)
            continue;
        int status = look();
        if (status == -EIO && !answered) {
            log_warn("DevTools gives no page features; predicting for an average page");
            return NULL;
        }
        answered = true;
        if (status != -EAGAIN)
            seen = frames;
    }
}

int watcher_start(struct devtools *devtools, const struct fps_model *model)
{
    watcher.model = model;
    watcher.page.devtools = devtools;
    pthread_t thread;
    int status = thread_start(&thread, "eoffload-pages", watch, NULL);
    if (status == 0)
        pthread_detach(thread);
    return status;
}
