/*
 * The frame rate during a gesture. Only frames that move the page count, and since a browser
 * presents only what has changed, so does only the time in which there is something to draw. Of
 * several surfaces, the busiest is taken for the page.
 */
#ifndef PRELOAD_BROWSER_FRAMES_H
#define PRELOAD_BROWSER_FRAMES_H

#include "preload/browser/animation.h"

#define FRAMES_SURFACES 8

/* Input that has waited this long for a frame either moves nothing or is stalled. */
#define FRAMES_PATIENCE_NS UINT64_C(250000000)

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
        uint64_t last_ns;           /* of its latest frame, */
        uint64_t gap_ns;            /* which came this long after the one before, */
        float area;                 /* and changed this many pixels */
        struct animation animation; /* in a gesture, the one that was running at its start */
        struct movement {
            uint64_t last_ns;
            uint64_t input_ns; /* the first since then, or 0 */
            unsigned count;
            float areas[3]; /* of the latest */
            bool masked;    /* the animation's frames cannot be told from the page's */
            struct frame_tally gesture;
            struct frame_tally window;
        } moved; /* the frames that moved the page in this gesture */
    } surfaces[FRAMES_SURFACES];
    unsigned window_inputs;
    uint64_t input_ns;   /* the latest */
    uint64_t stall_ns;   /* how long input has now waited for a busy renderer */
    uint64_t stalled_ns; /* and how long it did earlier in the gesture */
};

void frames_begin(struct frames *frames, uint64_t time_ns);
void frames_end(struct frames *frames);
void frames_note_input(struct frames *frames, uint64_t time_ns);

/* A frame on the surface `id` changed `area` pixels, or an unknown number if that is 0. `gliding`
 * says that the page may be moving without input. */
void frames_add(struct frames *frames, uint32_t id, float area, uint64_t time_ns, bool gliding);

/* A renderer is busy, so if input has waited long, that is a stall and not the end of the page. */
void frames_note_busy(struct frames *frames, uint64_t now_ns);

/* Of this gesture; all are 0 before its first frame. */
uint64_t frames_last_ns(const struct frames *frames);
unsigned frames_count(const struct frames *frames);
double frames_per_second(const struct frames *frames);

/* How many more frames the gesture should have had so far. */
double frames_owed(const struct frames *frames, double target_fps);

/* For how long input has gone on, or a renderer has been busy, without the page moving. */
uint64_t frames_waited_ns(const struct frames *frames);

uint64_t frames_stalled_ns(const struct frames *frames);

/* Whether an animation was running as the gesture began; and whether it hides the page's frames. */
bool frames_are_animated(const struct frames *frames);
bool frames_are_masked(const struct frames *frames);

/* Measures the frames since the last measurement, once they cover 200 ms. Returns false before
 * that, and if there was just one for each input, which says nothing about speed. */
bool frames_measure(struct frames *frames, double target_fps, double *fps, double *seconds);

/* Forgets the frames since the last measurement. */
void frames_restart_window(struct frames *frames);

#endif
