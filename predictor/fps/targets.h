/* The least frame rate that the user accepts, for each gesture and rate. */
#ifndef PREDICTOR_FPS_TARGETS_H
#define PREDICTOR_FPS_TARGETS_H

#include "common/settings.h"
#include "predictor/fps/gesture.h"

#define FPS_DEFAULT_TARGET 30.0

/* Zeroed, it gives the default everywhere. */
struct fps_targets {
    struct fps_target_curve {
        struct {
            double rate_px_s;
            double fps;
        } points[8]; /* by rising rate */
        size_t count;
    } curves[FPS_GESTURE_COUNT];
};

/* Sets the target at one rate. Returns 0, or -ERANGE for a value out of range or too many rates. */
int fps_targets_set(struct fps_targets *targets, enum fps_gesture gesture, double rate_px_s,
                    double fps);

/* Between two rates the target is interpolated; beyond them it stays level. */
double fps_targets_get(const struct fps_targets *targets, enum fps_gesture gesture,
                       double rate_px_s);

#define FPS_TARGETS_SYNTAX \
    "a frame rate from 1 to 500, or a list such as scroll@300=24,scroll@2000=45,pinch=30"

/* Returns 0, -ENOMEM or -EINVAL; on failure the targets are unchanged. */
int fps_targets_parse(struct fps_targets *targets, const char *text);

/* Returns malloc'd text that fps_targets_parse reads, or NULL. */
char *fps_targets_format(const struct fps_targets *targets);

/* Reads the MIN_FPS setting, or else the calibration, if there is one. Returns 0 or a negative
 * errno, with the default in `targets`. */
int fps_targets_load(struct fps_targets *targets, const struct settings *settings,
                     struct error *error);

/* The user's calibration alone. Both return 0 or a negative errno; having none is no failure. */
int fps_targets_read_calibration(struct fps_targets *targets, struct error *error);
int fps_targets_write_calibration(const struct fps_targets *targets, struct error *error);

#endif
