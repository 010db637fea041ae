/* Predicts the frame rate of a gesture from the page, the rate and the setting. */
#ifndef PREDICTOR_FPS_MODEL_H
#define PREDICTOR_FPS_MODEL_H

#include "predictor/fps/gesture.h"
#include "predictor/fps/machine.h"
#include "predictor/fps/network.h"

#include <jansson.h>
#include <stdbool.h>

/* A network's inputs are these, and then the page's components. */
enum fps_input {
    FPS_INPUT_RATE,
    FPS_INPUT_CLUSTER,
    FPS_INPUT_KHZ,
    FPS_INPUT_SPEED,
    FPS_INPUT_COUNT
};

#define FPS_MOST_COMPONENTS (NETWORK_WIDTH - FPS_INPUT_COUNT)

/* The values seen in training. They are scaled to 0..1, and others are clipped. */
struct fps_range {
    float least;
    float most;
};

struct fps_model {
    char machine[sizeof((struct fps_machine){0}.name)];
    struct fps_feature {
        char name[64];
        struct fps_range range; /* of log(1 + count) */
        float mean;             /* after scaling */
        float loadings[FPS_MOST_COMPONENTS];
    } * features;
    size_t feature_count;
    size_t component_count;
    struct fps_gesture_model {
        bool trained;
        struct fps_range inputs[FPS_INPUT_COUNT];
        struct fps_range output; /* of log(1 + FPS) */
        struct network_weights network;
    } gestures[FPS_GESTURE_COUNT];
};

/* A page's principal components. Zeroed, it is the average page. */
struct fps_page_vector {
    float components[FPS_MOST_COMPONENTS];
};

/* Accepts NULL. */
void fps_model_free(struct fps_model *model);

float fps_range_scale(struct fps_range range, double value);

/* log(1 + count) of the feature `name` among `features`, which holds counts by name. */
double fps_feature_value(const json_t *features, const char *name);

struct fps_page_vector fps_model_project(const struct fps_model *model, const json_t *features);

/* The inputs before scaling. */
void fps_raw_inputs(double rate_px_s, const struct fps_setting *setting,
                    double raw[FPS_INPUT_COUNT]);

void fps_model_inputs(const struct fps_gesture_model *model, const struct fps_page_vector *page,
                      double rate_px_s, const struct fps_setting *setting,
                      float inputs[NETWORK_WIDTH]);

/* Turns an output from 0 to 1 into a frame rate. */
double fps_model_output(const struct fps_gesture_model *model, double output);

double fps_model_predict(const struct fps_gesture_model *model, const struct fps_page_vector *page,
                         double rate_px_s, const struct fps_setting *setting);

/* Fills `fps` with a monotonic prediction for each of the machine's settings. */
void fps_model_predict_all(const struct fps_gesture_model *model,
                           const struct fps_page_vector *page, double rate_px_s,
                           const struct fps_machine *machine, double *fps);

#endif
