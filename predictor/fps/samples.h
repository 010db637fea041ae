/*
 * A folder of measurements from one machine: samples.csv has a row for each gesture, and pages.csv
 * the features of each page. Functions that can fail return 0 or a negative errno.
 */
#ifndef PREDICTOR_FPS_SAMPLES_H
#define PREDICTOR_FPS_SAMPLES_H

#include "predictor/fps/gesture.h"
#include "predictor/fps/machine.h"

#include <jansson.h>
#include <stdbool.h>

#define FPS_MOST_PAGES 2000
#define FPS_MOST_SAMPLES 200000

struct fps_sample {
    size_t page;
    enum fps_gesture gesture;
    double rate_px_s;
    struct fps_setting setting; /* without its power */
    double fps;                 /* 0 where the gesture moved nothing */
};

/* Zeroed, it is empty. */
struct fps_samples {
    char machine[sizeof((struct fps_machine){0}.name)];
    struct fps_page {
        char *name;
        json_t *features; /* counts by name */
    } * pages;
    size_t page_count, page_capacity;
    struct fps_sample *items;
    size_t count, capacity;
    bool has_notes; /* the files have columns of the user's own, which recording would drop */
};

/* `path` is the folder or its samples.csv. -ENOENT if nothing has been collected there. The
 * samples are to be cleared after a failure too. */
int fps_samples_read(struct fps_samples *samples, const char *path, struct error *error);

void fps_samples_clear(struct fps_samples *samples);

/* Returns the page's index, or -ENOENT. */
int fps_samples_find_page(const struct fps_samples *samples, const char *name);

/* These two add to memory and to the folder, so an interruption loses nothing. */
int fps_samples_record_page(struct fps_samples *samples, const char *folder, const char *name,
                            json_t *features, struct error *error);
int fps_samples_record(struct fps_samples *samples, const char *folder,
                       const struct fps_sample *sample, struct error *error);

#endif
