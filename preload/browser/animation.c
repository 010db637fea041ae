#include "preload/browser/animation.h"

#include "common/clock.h"
#include "common/macros.h"

#include <math.h>

/* Fewer frames than this may be the end of a glide. */
#define LEAST_FRAMES 4
#define LEAST_NS (600 * NS_PER_MS)

#define SPAN_NS (250 * NS_PER_MS)

static bool is_pause(const struct animation *animation, uint64_t gap_ns)
{
    return gap_ns > NS_PER_S ||
           (animation->frames > 1 && clock_seconds(gap_ns) > 2 * animation->gap_s + 0.1);
}

void animation_add_frame(struct animation *animation, uint64_t gap_ns)
{
    if (animation->frames == 0 || is_pause(animation, gap_ns)) {
        *animation = (struct animation){.frames = 1};
        return;
    }
    animation->gap_s += (clock_seconds(gap_ns) - animation->gap_s) / fmin(animation->frames++, 8);
    animation->ns += gap_ns;
    if (animation->ns > animation->turned_ns + SPAN_NS) {
        animation->turned_ns = animation->ns;
        animation->areas[2] = animation->areas[1];
        animation->areas[1] = animation->areas[0];
        animation->areas[0] = 0;
    }
}

void animation_note_area(struct animation *animation, float area)
{
    animation->areas[0] = fmaxf(animation->areas[0], area);
}

bool animation_is_running(const struct animation *animation, uint64_t gap_ns)
{
    return animation->frames >= LEAST_FRAMES && animation->ns >= LEAST_NS &&
           !is_pause(animation, gap_ns);
}

/* By the median, so that one repaint of the whole window does not count. */
bool animation_covers(const struct animation *animation, float area)
{
    int spans = 0;
    for (size_t i = 0; i < ARRAY_SIZE(animation->areas); i++)
        spans += area <= 1.1F * animation->areas[i];
    return spans >= 2;
}
