#include "predictor/fps/model.h"

#include "common/json.h"
#include "predictor/fps/search.h"

#include <math.h>
#include <string.h>

void fps_model_free(struct fps_model *model)
{
    if (model)
        free(model->features);
    free(model);
}

static double clip(double value)
{
    return fmin(fmax(value, 0), 1);
}

float fps_range_scale(struct fps_range range, double value)
{
    return range.most > range.least
               ? (float)clip((value - range.least) / (range.most - range.least))
               : 0;
}

double fps_feature_value(const json_t *features, const char *name)
{
    return log1p(fmax(json_number_at(features, name), 0));
}

struct fps_page_vector fps_model_project(const struct fps_model *model, const json_t *features)
{
    struct fps_page_vector page = {0};
    for (size_t i = 0; i < model->feature_count; i++) {
        const struct fps_feature *feature = &model->features[i];
        float scaled = fps_range_scale(feature->range, fps_feature_value(features, feature->name));
        for (size_t j = 0; j < model->component_count; j++)
            page.components[j] += (scaled - feature->mean) * feature->loadings[j];
    }
    return page;
}

void fps_raw_inputs(double rate_px_s, const struct fps_setting *setting,
                    double raw[FPS_INPUT_COUNT])
{
    raw[FPS_INPUT_RATE] = log1p(rate_px_s);
    raw[FPS_INPUT_CLUSTER] = (double)setting->cluster;
    raw[FPS_INPUT_KHZ] = log(setting->khz);
    raw[FPS_INPUT_SPEED] = log(setting->speed);
}

void fps_model_inputs(const struct fps_gesture_model *model, const struct fps_page_vector *page,
                      double rate_px_s, const struct fps_setting *setting,
                      float inputs[NETWORK_WIDTH])
{
    double raw[FPS_INPUT_COUNT];
    fps_raw_inputs(rate_px_s, setting, raw);
    for (size_t i = 0; i < FPS_INPUT_COUNT; i++)
        inputs[i] = 2 * fps_range_scale(model->inputs[i], raw[i]) - 1;
    memcpy(inputs + FPS_INPUT_COUNT, page->components, sizeof page->components);
}

double fps_model_output(const struct fps_gesture_model *model, double output)
{
    return expm1(model->output.least + clip(output) * (model->output.most - model->output.least));
}

double fps_model_predict(const struct fps_gesture_model *model, const struct fps_page_vector *page,
                         double rate_px_s, const struct fps_setting *setting)
{
    network_activations activations;
    fps_model_inputs(model, page, rate_px_s, setting, activations[0]);
    return fps_model_output(model, network_run(&model->network, activations));
}

void fps_model_predict_all(const struct fps_gesture_model *model,
                           const struct fps_page_vector *page, double rate_px_s,
                           const struct fps_machine *machine, double *fps)
{
    for (size_t i = 0; i < machine->setting_count; i++)
        fps[i] = fps_model_predict(model, page, rate_px_s, &machine->settings[i]);
    fps_make_monotonic(machine, fps);
}
