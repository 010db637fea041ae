/* Chooses and holds the settings of one gesture after another. Not thread-safe. */
#ifndef PRELOAD_BROWSER_STEERING_H
#define PRELOAD_BROWSER_STEERING_H

#include "predictor/fps/feedback.h"
#include "preload/browser/config.h"
#include "preload/browser/courtesy.h"

/* With `config` and `crew` set and the rest zeroed, it is ready. */
struct steering {
    struct browser_config *config;
    struct crew *crew;
    struct fps_feedback feedback;
    struct courtesy courtesy;
    bool warned;
    struct steering_course {
        bool begun;
        enum yield given_up; /* for the rest of the gesture */
        bool yielded[YIELD_COUNT];
        bool modelled;
        struct fps_page_vector page;
        double expected_rate; /* for which the feedback, and any `predicted`, were prepared */
        double predicted[FPS_MOST_SETTINGS];
        double target_fps;
        double owed;      /* frames, at the last measurement */
        double extra_fps; /* to even those out */
        struct shortfall {
            double speed, fps;
        } first_short; /* of a run of measurements below the target, or zeroed */
        uint64_t renewed_ns;
        uint64_t held_since_ns;
        uint64_t held_ns[FPS_MOST_SETTINGS];
        unsigned changes;
        uint64_t decision_ns; /* the longest choice, and the longest change through hwctl */
        uint64_t change_ns;
    } course; /* of the present gesture */
};

/* Called as a gesture starts, and then every few tens of milliseconds. */
void steering_update(struct steering *steering, struct gesture_tracker *tracker, uint64_t now_ns);

/* The browser has begun to show another page. */
void steering_note_navigation(struct steering *steering, uint64_t time_ns);

/* Lets go of the setting, and returns the one that was held longest, or NULL. */
const struct fps_setting *steering_finish(struct steering *steering);

/* Learns from the finished gesture, and forgets its course. Returns whether anything was learnt. */
bool steering_reset(struct steering *steering, const struct gesture *gesture);

#endif
