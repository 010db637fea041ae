/* The gestures that have a model and a target each. */
#ifndef PREDICTOR_FPS_GESTURE_H
#define PREDICTOR_FPS_GESTURE_H

enum fps_gesture {
    FPS_SCROLL,
    FPS_PINCH,
    FPS_GESTURE_COUNT
};

/* In order, then NULL. */
static const char *const fps_gesture_names[] = {"scroll", "pinch", 0};

/* How a gesture is made, which bears on what a frame costs. */
enum fps_way {
    FPS_WAY_WHEEL, /* or two fingers on a touchpad */
    FPS_WAY_SWIPE,
    FPS_WAY_KEYS,
    FPS_WAY_DRAG,
    FPS_WAY_PINCH,
    FPS_WAY_TOUCHPAD_PINCH,
    FPS_WAY_COUNT
};

static const char *const fps_way_names[] = {"wheel", "swipe",          "keys", "drag",
                                            "pinch", "touchpad-pinch", 0};

static inline enum fps_gesture fps_way_gesture(enum fps_way way)
{
    return way < FPS_WAY_PINCH ? FPS_SCROLL : FPS_PINCH;
}

#endif
