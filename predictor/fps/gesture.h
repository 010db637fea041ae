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

#endif
