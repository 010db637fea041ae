#include "preload/browser/collector/rig.h"

#include "common/clock.h"
#include "common/text.h"

#include <errno.h>
#include <string.h>

#define RESIZE_US 500000
#define LOG_PATIENCE_NS (60 * NS_PER_S)

/* The window's frame is taken to be all at the top, but for equal borders. */
static const char area_script[] =
    "() => { const border = (outerWidth - innerWidth) / 2;"
    "  return [screenX + border, screenY + outerHeight - innerHeight - border,"
    "          innerWidth, innerHeight, screen.width, screen.height]"
    "         .map(length => length * devicePixelRatio); }";

/* Scrolls everything back, and waits until that is drawn. */
static const char rewind_script[] =
    "async () => {"
    "  const inner = document.elementsFromPoint(innerWidth * 0.6, innerHeight * 0.8);"
    "  for (const one of [window, ...inner]) one.scrollTo({top: 0, left: 0, behavior: 'instant'});"
    "  for (let i = 0; i < 2; i++) await new Promise(requestAnimationFrame);"
    "  return true; }";

static int observe_browser(struct rig *rig, struct error *error)
{
    AUTO_FREE char *path = text_format("%s/gestures", rig->browser.folder);
    rig->gesture_log = path ? fopen(path, "w+e") : NULL;
    if (!rig->gesture_log || setenv("EOFFLOAD_GESTURE_LOG", path, 1) < 0 ||
        setenv("EOFFLOAD_BROWSER_POLICY", "observe", 1) < 0)
        return error_set(error, -errno, "cannot make a gesture log: %s", strerror(errno));
    return 0;
}

/* With no window manager, nothing has maximized the window. A window that has been refuses this. */
static void fill_screen(struct page *page)
{
    json_auto_t *window =
        devtools_call(page->devtools, page->session, "Browser.getWindowForTarget", NULL);
    json_auto_t *bounds = page_call(page,
                                    "() => outerHeight < 0.9 * screen.availHeight && {left: "
                                    "screen.availLeft, top: screen.availTop,"
                                    "  width: screen.availWidth, height: screen.availHeight}",
                                    NULL);
    if (!window || !json_is_object(bounds))
        return;
    devtools_send(
        page->devtools, NULL, "Browser.setWindowBounds",
        json_pack("{sO sO}", "windowId", json_object_get(window, "windowId"), "bounds", bounds));
    usleep(RESIZE_US);
}

/* Measured on the blank page, which has no scroll bars and is not zoomed. */
static int find_area(struct rig *rig, struct error *error)
{
    struct replay_area *area = &rig->area;
    fill_screen(&rig->browser.page);
    json_decref(page_call(&rig->browser.page, rewind_script, NULL));
    json_auto_t *found = page_call(&rig->browser.page, area_script, NULL);
    if (json_unpack(found, "[FFFFFF]", &area->left, &area->top, &area->width, &area->height,
                    &area->screen_width, &area->screen_height) < 0 ||
        area->height < 300 || area->screen_width < 1 || area->screen_height < 1)
        return error_set(error, -EIO, "the page must be at least 300 pixels high on the screen");
    return 0;
}

int rig_open(struct rig *rig, struct placement *placement, const char *touch_path,
             const char *program, char *const *flags, struct error *error)
{
    *rig = (struct rig){.placement = placement};
    int status = touch_open(&rig->screen, touch_path, error);
    if (status == 0)
        status = browser_prepare(&rig->browser, error);
    if (status == 0)
        status = observe_browser(rig, error);
    if (status == 0)
        status = browser_launch(&rig->browser, program, flags, error);
    return status < 0 ? status : find_area(rig, error);
}

void rig_close(struct rig *rig)
{
    touch_close(&rig->screen);
    browser_close(&rig->browser);
    cleanup_fclose(&rig->gesture_log);
}

/* Returns the next whole line, if one has been written. */
static json_t *read_gesture(FILE *log)
{
    off_t start = ftello(log);
    AUTO_FREE char *line = NULL;
    size_t capacity;
    ssize_t length = getline(&line, &capacity, log);
    if (length > 0 && line[length - 1] == '\n')
        return json_loads(line, 0, NULL);
    fseeko(log, start, SEEK_SET);
    return NULL;
}

/* If the browser was held up, the replay may have come in as several gestures. The one that lasted
 * until the fingers came to rest is taken. */
static int await_fps(struct rig *rig, uint64_t moved_ns, double *fps, struct error *error)
{
    while (clock_now_ns() < moved_ns + LOG_PATIENCE_NS) {
        json_auto_t *gesture = read_gesture(rig->gesture_log);
        double start_s;
        double seconds;
        if (json_unpack(gesture, "{sF sF sF}", "start_s", &start_s, "seconds", &seconds, "fps",
                        fps) < 0)
            usleep(5000);
        else if (start_s + seconds > clock_seconds(moved_ns) - 0.002)
            return 0;
    }
    return error_set(error, -ETIMEDOUT,
                     "the touch screen's gesture did not reach the browser; its window must be in "
                     "front, on the display that the touch screen belongs to");
}

int rig_measure(struct rig *rig, struct fps_sample *sample, double seconds, struct error *error)
{
    struct page *page = &rig->browser.page;
    devtools_send(page->devtools, page->session, "Emulation.setPageScaleFactor",
                  json_pack("{si}", "pageScaleFactor", 1));
    json_auto_t *rewound = page_call(page, rewind_script, NULL);
    if (!rewound)
        return error_set(error, -EPIPE, "cannot go on: %s", devtools_message(page->devtools));
    struct crew crew = {.family = FAMILY_CHROMIUM, .browser = rig->browser.pid};
    crew_survey(&crew);
    for (size_t i = 0; i < crew.count; i++)
        crew.members[i].works = true;
    int status = placement_hold(rig->placement, &crew, &sample->setting, error);
    if (status < 0)
        return status;
    uint64_t moved_ns = 0;
    status = replay_gesture(&rig->screen, &rig->area, sample->gesture, sample->rate_px_s, seconds,
                            &moved_ns);
    placement_release(rig->placement);
    if (status < 0)
        return error_set(error, status, "the touch screen failed: %s", strerror(-status));
    return await_fps(rig, moved_ns, &sample->fps, error);
}
