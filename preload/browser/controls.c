#include "preload/browser/controls.h"

#include <linux/input-event-codes.h>
#include <math.h>

/* About how far the browsers go. */
#define LINE_PX 40
#define PAGE_PX 600

/* A touchpad gives only a ratio, so its fingers count as this far apart. */
#define PINCH_SPAN_PX 300

/* The keypad is left out, since its keys may be digits. */
static float key_pixels(const struct controls *controls, uint32_t code)
{
    switch (code) {
    case KEY_UP:
    case KEY_DOWN:
        return LINE_PX;
    case KEY_PAGEUP:
    case KEY_PAGEDOWN:
    case KEY_HOME:
    case KEY_END:
        return PAGE_PX;
    case KEY_SPACE:
        return controls->typing ? 0 : PAGE_PX;
    default:
        return 0;
    }
}

void controls_key(struct controls *controls, event_sink *sink, uint32_t code, bool down,
                  bool is_shortcut)
{
    float pixels = key_pixels(controls, code);
    if (pixels == 0)
        controls->typing |= down && code != KEY_LEFTSHIFT && code != KEY_RIGHTSHIFT;
    else if (!down)
        sink((struct event){.type = EVENT_KEY_UP});
    else if (!is_shortcut)
        sink((struct event){.type = EVENT_KEY_DOWN,
                            .id = controls->repeat_delay_ms,
                            .x = (float)controls->repeats_per_s,
                            .y = pixels});
    if (code == KEY_ENTER)
        controls->typing = false;
}

void controls_point(struct controls *controls, event_sink *sink, float x, float y, bool pressed)
{
    if (pressed && controls->dragging && (x != controls->x || y != controls->y))
        sink((struct event){.type = EVENT_DRAG, .x = x - controls->x, .y = y - controls->y});
    controls->typing &= !pressed;
    controls->dragging = pressed;
    controls->x = x;
    controls->y = y;
}

void controls_pinch(struct controls *controls, event_sink *sink, float scale)
{
    if (scale > 0 && controls->pinch_scale > 0 && scale != controls->pinch_scale)
        sink((struct event){.type = EVENT_PINCH,
                            .x = PINCH_SPAN_PX * logf(scale / controls->pinch_scale)});
    controls->pinch_scale = scale > 0 ? scale : 1;
}
