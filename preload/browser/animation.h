/* What a surface draws of its own accord: a spinner, a video, a blinking caret. */
#ifndef PRELOAD_BROWSER_ANIMATION_H
#define PRELOAD_BROWSER_ANIMATION_H

#include <stdbool.h>
#include <stdint.h>

/* Zeroed, there is none. */
struct animation {
    unsigned frames;
    uint64_t ns;    /* that they took */
    double gap_s;   /* between the latest */
    float areas[3]; /* the most pixels that one changed, in this span of time and the two before */
    uint64_t turned_ns; /* `ns` when this span began */
};

/* A frame outside any gesture, `gap_ns` after the surface's last. */
void animation_add_frame(struct animation *animation, uint64_t gap_ns);

/* How many pixels the latest frame has changed so far. */
void animation_note_area(struct animation *animation, float area);

/* Whether it goes on, when the surface's last frame was `gap_ns` ago. */
bool animation_is_running(const struct animation *animation, uint64_t gap_ns);

/* Whether a frame that changes so many pixels could be one of its own. */
bool animation_covers(const struct animation *animation, float area);

#endif
