#include "preload/browser/frames.h"

#include "common/clock.h"
#include "common/macros.h"

#include <math.h>

#define WINDOW_NS (200 * NS_PER_MS)

/* With no frame for this long, the input is taken to move nothing. */
#define STALL_NS (400 * NS_PER_MS)

/* A large image goes to the X server in strips, which are one frame. */
#define SAME_FRAME_NS (2 * NS_PER_MS)

/* The usual time from the first input to its frame; a longer wait counts against the frame rate. */
#define LATENCY_NS (100 * NS_PER_MS)

/* With no input for this long after a frame, the page was waiting for the user. */
#define IDLE_NS (50 * NS_PER_MS)

/* Frames without input belong to a glide only if they are this close. */
#define GLIDE_GAP_NS (100 * NS_PER_MS)

/* Events that come this close together are one, as a pinch's two fingers are. */
#define SAME_INPUT_NS (2 * NS_PER_MS)

void frames_restart_window(struct frames *frames)
{
    frames->window_inputs = 0;
    for (size_t i = 0; i < FRAMES_SURFACES; i++)
        frames->surfaces[i].window = (struct frame_tally){0};
}

void frames_begin(struct frames *frames, uint64_t time_ns)
{
    frames->in_gesture = true;
    frames->start_ns = time_ns;
    for (size_t i = 0; i < FRAMES_SURFACES; i++) {
        struct surface *surface = &frames->surfaces[i];
        bool animated = surface->count > 3 &&
                        clock_seconds(time_ns - surface->last_ns) < 2 * surface->idle_gap_s;
        *surface = (struct surface){.id = surface->id,
                                    .last_ns = surface->last_ns,
                                    .idle_gap_s = animated ? surface->idle_gap_s : 0};
    }
    frames->window_inputs = 0;
}

void frames_end(struct frames *frames)
{
    frames->in_gesture = false;
    for (size_t i = 0; i < FRAMES_SURFACES; i++)
        frames->surfaces[i].count = 0;
}

void frames_note_input(struct frames *frames, uint64_t time_ns)
{
    frames->window_inputs += time_ns > frames->input_ns + SAME_INPUT_NS;
    frames->input_ns = time_ns;
    for (size_t i = 0; i < FRAMES_SURFACES; i++) {
        struct surface *surface = &frames->surfaces[i];
        if (!surface->input_ns)
            surface->input_ns = time_ns;
    }
}

static struct surface *find_surface(struct frames *frames, uint32_t id)
{
    struct surface *oldest = frames->surfaces;
    for (size_t i = 0; i < FRAMES_SURFACES; i++) {
        struct surface *surface = &frames->surfaces[i];
        if (surface->id == id)
            return surface;
        if (surface->last_ns < oldest->last_ns)
            oldest = surface;
    }
    *oldest = (struct surface){.id = id};
    return oldest;
}

static void tally(struct frame_tally *tally, uint64_t gap_ns)
{
    tally->intervals++;
    tally->ns += gap_ns;
}

static void count_interval(const struct frames *frames, struct surface *surface, uint64_t time_ns,
                           bool gliding)
{
    if (surface->count == 0) {
        if (time_ns > frames->start_ns + LATENCY_NS)
            surface->gesture.ns = time_ns - frames->start_ns - LATENCY_NS;
        return;
    }
    uint64_t gap_ns = time_ns - surface->last_ns;
    bool drawing = surface->input_ns ? surface->input_ns < surface->last_ns + IDLE_NS
                                     : gliding && gap_ns < GLIDE_GAP_NS;
    if (drawing)
        tally(&surface->gesture, gap_ns);
    if (drawing && gap_ns < STALL_NS)
        tally(&surface->window, gap_ns);
}

void frames_add(struct frames *frames, uint32_t id, uint64_t time_ns, bool gliding)
{
    struct surface *surface = find_surface(frames, id);
    if (time_ns < surface->last_ns + SAME_FRAME_NS)
        return;
    if (frames->in_gesture) {
        count_interval(frames, surface, time_ns, gliding);
    } else {
        double gap_s = clock_seconds(MIN(time_ns - surface->last_ns, NS_PER_S));
        surface->idle_gap_s = surface->count > 1 ? (surface->idle_gap_s + gap_s) / 2 : gap_s;
    }
    surface->count++;
    surface->last_ns = time_ns;
    surface->input_ns = 0;
}

static const struct surface *busiest(const struct frames *frames)
{
    const struct surface *best = frames->surfaces;
    for (size_t i = 1; i < FRAMES_SURFACES; i++) {
        if (frames->surfaces[i].count > best->count)
            best = &frames->surfaces[i];
    }
    return best;
}

uint64_t frames_last_ns(const struct frames *frames)
{
    const struct surface *page = busiest(frames);
    return page->count ? page->last_ns : 0;
}

unsigned frames_count(const struct frames *frames)
{
    return busiest(frames)->count;
}

double frames_per_second(const struct frames *frames)
{
    const struct surface *page = busiest(frames);
    if (page->gesture.intervals > 0)
        return page->gesture.intervals / clock_seconds(page->gesture.ns);
    /* Each input had at most a frame, with waiting in between. */
    return page->count > 1 ? page->count / clock_seconds(page->last_ns - frames->start_ns) : 0;
}

enum frames_verdict frames_judge(struct frames *frames, uint64_t now_ns, double target_fps,
                                 double *fps, double *seconds)
{
    const struct surface *page = busiest(frames);
    if (now_ns > MAX(frames_last_ns(frames), frames->start_ns) + STALL_NS) {
        frames_restart_window(frames);
        return FRAMES_UNMOVED;
    }
    if (page->window.ns < WINDOW_NS)
        return FRAMES_NO_NEWS;
    *seconds = clock_seconds(page->window.ns);
    *fps = page->window.intervals / *seconds;
    bool follows_input = abs((int)page->window.intervals - (int)frames->window_inputs) <= 1;
    frames_restart_window(frames);
    if (*fps >= target_fps)
        return FRAMES_MEASURED;
    if (fabs(*fps * page->idle_gap_s - 1) < 0.2)
        return FRAMES_UNMOVED;
    return follows_input ? FRAMES_NO_NEWS : FRAMES_MEASURED;
}
