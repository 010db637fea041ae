/*
 * The frame rate during a gesture. Chromium presents only what has changed, so time counts only
 * while there is something to draw. Of several surfaces, the busiest is taken for the page.
 */
#ifndef PRELOAD_BROWSER_FRAMES_H
#define PRELOAD_BROWSER_FRAMES_H

#include <stdbool.h>
#include <stdint.h>

#define FRAMES_SURFACES 8

struct frame_tally {
    unsigned intervals;
    uint64_t ns;
};

/* Zeroed, it has seen nothing. */
struct frames {
    bool in_gesture;
    uint64_t start_ns;
    struct surface {
        uint32_t id;
        uint64_t last_ns;
        uint64_t input_ns; /* the first since the last frame, or 0 */
        unsigned count;    /* in this gesture, or since the last */
        double idle_gap_s; /* between frames that no gesture caused, or 0 */
        struct frame_tally gesture;
        struct frame_tally window;
    } surfaces[FRAMES_SURFACES];
    unsigned window_inputs;
    uint64_t input_ns;
};

void frames_begin(struct frames *frames, uint64_t time_ns);
void frames_end(struct frames *frames);
void frames_note_input(struct frames *frames, uint64_t time_ns);

/* A frame on the surface `id`. `gliding` says that the page may be moving without input. */
void frames_add(struct frames *frames, uint32_t id, uint64_t time_ns, bool gliding);

/* Of this gesture; all are 0 before its first frame. */
uint64_t frames_last_ns(const struct frames *frames);
unsigned frames_count(const struct frames *frames);
double frames_per_second(const struct frames *frames);

enum frames_verdict {
    FRAMES_NO_NEWS,  /* too few yet, or one for each input, which says nothing about speed */
    FRAMES_MEASURED, /* the page could go no faster */
    FRAMES_UNMOVED,  /* there are none, or only those that the page made anyway */
};

/* Judges the frames since the last verdict, once they cover 200 ms. A measurement is returned in
 * `fps` and `seconds`. */
enum frames_verdict frames_judge(struct frames *frames, uint64_t now_ns, double target_fps,
                                 double *fps, double *seconds);

/* Forgets the frames since the last verdict. */
void frames_restart_window(struct frames *frames);

#endif
