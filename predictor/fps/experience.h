/*
 * What the user's own gestures have shown: a moving average for each way of scrolling, band of
 * rates and cluster. Its size is fixed, and it holds nothing of any page.
 */
#ifndef PREDICTOR_FPS_EXPERIENCE_H
#define PREDICTOR_FPS_EXPERIENCE_H

#include "predictor/fps/gesture.h"
#include "predictor/fps/machine.h"

#define FPS_BANDS 6 /* an octave each */

struct fps_situation {
    enum fps_way way;
    double rate_px_s;
    size_t cluster;
};

/* A mean, and the seconds of measurement behind it. */
struct fps_belief {
    double mean;
    double seconds;
};

/* Zeroed, it is empty. */
struct fps_experience {
    struct fps_belief cells[FPS_WAY_COUNT][FPS_BANDS][FPS_MOST_CLUSTERS];
};

void fps_belief_add(struct fps_belief *belief, struct fps_belief more);

void fps_experience_add(struct fps_experience *experience, struct fps_situation situation,
                        struct fps_belief measured);

/* Adds to `prior` all that was measured, for the more the closer it was to this situation. */
struct fps_belief fps_experience_recall(const struct fps_experience *experience,
                                        struct fps_situation situation, struct fps_belief prior);

/* The means of a stored experience are the logarithm of FPS over speed. Both return 0 or a negative
 * errno. No file, or another machine's, reads as empty; -ENOTSUP is a later release's. */
int fps_experience_read(struct fps_experience *experience, const char *path,
                        const struct fps_machine *machine, struct error *error);
int fps_experience_write(const struct fps_experience *experience, const char *path,
                         const struct fps_machine *machine, struct error *error);

#endif
