#include "preload/browser/fingers.h"

#include "common/macros.h"

#include <math.h>

/* Chromium's own thresholds. */
#define SCROLL_SLOP_PX 15
#define PINCH_SLOP_PX 30

static struct hand_shape measure(const struct fingers *fingers)
{
    struct hand_shape shape = {0};
    double count = (double)fingers->count;
    for (size_t i = 0; i < fingers->count; i++) {
        shape.x += fingers->down[i].x / count;
        shape.y += fingers->down[i].y / count;
    }
    for (size_t i = 0; i < fingers->count; i++)
        shape.span += 2 * hypot(fingers->down[i].x - shape.x, fingers->down[i].y - shape.y) / count;
    return shape;
}

static double slide(struct fingers *fingers, struct event *finger, const struct event *event)
{
    struct hand_shape before = measure(fingers);
    *finger = *event;
    struct hand_shape now = measure(fingers);
    double spread = fabs(now.span - fingers->start.span);
    double shift = hypot(now.x - fingers->start.x, now.y - fingers->start.y);
    if (spread > PINCH_SLOP_PX) {
        fingers->moving = true;
        fingers->kind = FPS_PINCH;
    } else if (!fingers->moving && shift > SCROLL_SLOP_PX) {
        fingers->moving = true;
        fingers->kind = FPS_SCROLL;
    }
    if (!fingers->moving)
        return 0;
    return fingers->kind == FPS_PINCH ? fabs(now.span - before.span)
                                      : hypot(now.x - before.x, now.y - before.y);
}

double fingers_update(struct fingers *fingers, const struct event *event)
{
    size_t index = 0;
    while (index < fingers->count && fingers->down[index].id != event->id)
        index++;
    bool known = index < fingers->count;
    if (event->type == EVENT_TOUCH_MOVE)
        return known ? slide(fingers, &fingers->down[index], event) : 0;
    if (event->type == EVENT_TOUCH_CANCEL)
        fingers->count = 0;
    else if (event->type == EVENT_TOUCH_UP && known)
        fingers->down[index] = fingers->down[--fingers->count];
    else if (event->type == EVENT_TOUCH_DOWN && !known && index < ARRAY_SIZE(fingers->down))
        fingers->down[fingers->count++] = *event;
    else
        return 0;
    fingers->start = measure(fingers);
    fingers->moving = false;
    return 0;
}
