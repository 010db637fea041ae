/* Chooses and holds the settings of one gesture after another. Not thread-safe. */
#ifndef PRELOAD_BROWSER_STEERING_H
#define PRELOAD_BROWSER_STEERING_H

#include "predictor/fps/feedback.h"
#include "preload/browser/config.h"
#include "preload/browser/gesture.h"

/* With `config` set and the rest zeroed, it is ready. */
struct steering {
    struct browser_config *config;
    struct fps_feedback feedback[FPS_GESTURE_COUNT];
    unsigned page_numbers[FPS_GESTURE_COUNT]; /* of each kind's last gesture */
    bool warned;
    struct steering_course {
        bool begun;
        bool abandoned; /* hwctl has refused */
        bool unmoved;
        struct fps_page_vector page;
        double predicted_rate; /* for which `predicted` was made, or 0 */
        double predicted[FPS_MOST_SETTINGS];
        double target_fps;
        uint64_t held_since_ns;
        uint64_t held_ns[FPS_MOST_SETTINGS];
        unsigned changes;
        uint64_t decision_ns; /* the longest choice, and the longest change through hwctl */
        uint64_t change_ns;
    } course; /* of the present gesture */
};

/* Called as a gesture starts, and then every few tens of milliseconds. */
void steering_update(struct steering *steering, struct gesture_tracker *tracker, uint64_t now_ns);

/* Lets go of the setting, and returns the one that was held longest, or NULL. The course stays to
 * be read until steering_reset. */
const struct fps_setting *steering_finish(struct steering *steering);
void steering_reset(struct steering *steering);

#endif
