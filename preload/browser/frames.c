#include "preload/browser/frames.h"

#include "common/clock.h"
#include "common/macros.h"

#include <math.h>

#define WINDOW_NS (200 * NS_PER_MS)

/* A spinner or a caret changes fewer pixels than this, and a page that moves changes more, and
 * about as many each time. */
#define LEAST_AREA 40000
#define LEAST_SHARE_OF_USUAL 0.7F

/* An animation as large as the page is told from it by its pace alone, and only if that is slow. */
#define FASTER_THAN_ANIMATION 0.55
#define SLOW_ANIMATION_S 0.1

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
        frames->surfaces[i].moved.window = (struct frame_tally){0};
}

void frames_begin(struct frames *frames, uint64_t time_ns)
{
    frames->in_gesture = true;
    frames->start_ns = time_ns;
    frames->window_inputs = 0;
    frames->stall_ns = frames->stalled_ns = 0;
    for (size_t i = 0; i < FRAMES_SURFACES; i++) {
        struct surface *surface = &frames->surfaces[i];
        surface->moved = (struct movement){0};
        if (!animation_is_running(&surface->animation, time_ns - MIN(surface->last_ns, time_ns)))
            surface->animation = (struct animation){0};
    }
}

void frames_end(struct frames *frames)
{
    frames->in_gesture = false;
}

void frames_note_input(struct frames *frames, uint64_t time_ns)
{
    frames->window_inputs += time_ns > frames->input_ns + SAME_INPUT_NS;
    frames->input_ns = time_ns;
    for (size_t i = 0; i < FRAMES_SURFACES; i++) {
        struct movement *moved = &frames->surfaces[i].moved;
        if (!moved->input_ns)
            moved->input_ns = time_ns;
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
    *oldest = (struct surface){.id = id, .moved.input_ns = oldest->moved.input_ns};
    return oldest;
}

static const struct surface *busiest(const struct frames *frames)
{
    const struct surface *best = frames->surfaces;
    for (size_t i = 1; i < FRAMES_SURFACES; i++) {
        if (frames->surfaces[i].moved.count > best->moved.count)
            best = &frames->surfaces[i];
    }
    return best;
}

static bool moves_page(struct surface *surface)
{
    const struct animation *animation = &surface->animation;
    struct movement *moved = &surface->moved;
    float usual_area = fminf(moved->areas[0], fminf(moved->areas[1], moved->areas[2]));
    if (surface->area < fmaxf(LEAST_AREA, LEAST_SHARE_OF_USUAL * usual_area))
        return false;
    bool covered = animation_covers(animation, surface->area);
    moved->masked = covered && animation->gap_s < SLOW_ANIMATION_S;
    return !covered || clock_seconds(surface->gap_ns) < FASTER_THAN_ANIMATION * animation->gap_s;
}

static void tally(struct frame_tally *tally, uint64_t gap_ns)
{
    tally->intervals++;
    tally->ns += gap_ns;
}

static void count_interval(const struct frames *frames, struct movement *moved, uint64_t time_ns,
                           bool gliding)
{
    if (moved->count == 0) {
        if (time_ns > frames->start_ns + LATENCY_NS)
            moved->gesture.ns = time_ns - frames->start_ns - LATENCY_NS;
        return;
    }
    uint64_t gap_ns = time_ns - moved->last_ns;
    bool drawing = moved->input_ns ? moved->input_ns < moved->last_ns + IDLE_NS
                                   : gliding && gap_ns < GLIDE_GAP_NS;
    if (drawing)
        tally(&moved->gesture, gap_ns);
    else if (frames->stall_ns)
        tally(&moved->gesture, frames->stall_ns);
    if (drawing && !frames->stall_ns && gap_ns < 2 * FRAMES_PATIENCE_NS)
        tally(&moved->window, gap_ns);
}

static void count_movement(struct frames *frames, struct surface *surface, bool gliding)
{
    struct movement *moved = &surface->moved;
    count_interval(frames, moved, surface->last_ns, gliding);
    moved->last_ns = surface->last_ns;
    moved->input_ns = 0;
    moved->areas[moved->count++ % ARRAY_SIZE(moved->areas)] =
        isinf(surface->area) ? 0 : surface->area;
    if (surface == busiest(frames)) {
        frames->stalled_ns += frames->stall_ns;
        frames->stall_ns = 0;
    }
}

void frames_add(struct frames *frames, uint32_t id, float area, uint64_t time_ns, bool gliding)
{
    struct surface *surface = find_surface(frames, id);
    if (time_ns >= surface->last_ns + SAME_FRAME_NS) {
        surface->gap_ns = time_ns - surface->last_ns;
        surface->last_ns = time_ns;
        surface->area = 0;
        if (!frames->in_gesture)
            animation_add_frame(&surface->animation, surface->gap_ns);
    }
    surface->area += area > 0 ? area : INFINITY;
    if (!frames->in_gesture)
        animation_note_area(&surface->animation, surface->area);
    else if (moves_page(surface) && surface->moved.last_ns != surface->last_ns)
        count_movement(frames, surface, gliding);
}

void frames_note_busy(struct frames *frames, uint64_t now_ns)
{
    uint64_t first_ns = busiest(frames)->moved.input_ns;
    if (first_ns && now_ns > first_ns + FRAMES_PATIENCE_NS)
        frames->stall_ns = now_ns - first_ns;
}

uint64_t frames_last_ns(const struct frames *frames)
{
    return busiest(frames)->moved.last_ns;
}

unsigned frames_count(const struct frames *frames)
{
    return busiest(frames)->moved.count;
}

double frames_per_second(const struct frames *frames)
{
    const struct movement *page = &busiest(frames)->moved;
    if (page->gesture.intervals > 0)
        return page->gesture.intervals / clock_seconds(page->gesture.ns + frames->stall_ns);
    /* Each input had at most a frame, with waiting in between. */
    return page->count > 1 ? page->count / clock_seconds(page->last_ns - frames->start_ns) : 0;
}

double frames_owed(const struct frames *frames, double target_fps)
{
    const struct frame_tally *so_far = &busiest(frames)->moved.gesture;
    return target_fps * clock_seconds(so_far->ns - MIN(so_far->ns, frames->stalled_ns)) -
           so_far->intervals;
}

uint64_t frames_waited_ns(const struct frames *frames)
{
    uint64_t first_ns = busiest(frames)->moved.input_ns;
    return first_ns ? MAX(frames->input_ns - MIN(first_ns, frames->input_ns), frames->stall_ns) : 0;
}

uint64_t frames_stalled_ns(const struct frames *frames)
{
    return frames->stalled_ns + frames->stall_ns;
}

bool frames_are_animated(const struct frames *frames)
{
    bool any = false;
    for (size_t i = 0; i < FRAMES_SURFACES; i++)
        any |= frames->surfaces[i].animation.frames > 0;
    return any;
}

bool frames_are_masked(const struct frames *frames)
{
    return busiest(frames)->moved.masked;
}

bool frames_measure(struct frames *frames, double target_fps, double *fps, double *seconds)
{
    struct frame_tally window = busiest(frames)->moved.window;
    if (window.ns < WINDOW_NS)
        return false;
    *seconds = clock_seconds(window.ns);
    *fps = window.intervals / *seconds;
    bool follows_input = abs((int)window.intervals - (int)frames->window_inputs) <= 1;
    frames_restart_window(frames);
    return *fps >= target_fps || !follows_input;
}
