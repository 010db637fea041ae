#include "predictor/fps/training/train.h"

#include "common/progress.h"
#include "predictor/fps/training/adam.h"
#include "predictor/fps/training/components.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static bool is_used(const struct fps_training *training, const struct fps_sample *sample)
{
    return sample->fps > 0 && (!training->pages || training->pages[sample->page]);
}

static void widen(struct fps_range *range, double value, bool first)
{
    range->least = first ? (float)value : fminf(range->least, (float)value);
    range->most = first ? (float)value : fmaxf(range->most, (float)value);
}

/* Returns the number of samples. */
static size_t fit_ranges(const struct fps_training *training, enum fps_gesture gesture,
                         struct fps_gesture_model *model)
{
    size_t count = 0;
    for (size_t i = 0; i < training->samples->count; i++) {
        const struct fps_sample *sample = &training->samples->items[i];
        if (sample->gesture != gesture || !is_used(training, sample))
            continue;
        double raw[FPS_INPUT_COUNT];
        fps_raw_inputs(sample->rate_px_s, &sample->setting, raw);
        for (size_t j = 0; j < FPS_INPUT_COUNT; j++)
            widen(&model->inputs[j], raw[j], count == 0);
        widen(&model->output, log1p(sample->fps), count++ == 0);
    }
    return count;
}

int fps_training_examples(const struct fps_training *training, const struct fps_model *model,
                          enum fps_gesture gesture, struct examples *examples)
{
    const struct fps_samples *samples = training->samples;
    const struct fps_gesture_model *part = &model->gestures[gesture];
    AUTO_FREE struct fps_page_vector *pages = calloc(samples->page_count, sizeof *pages);
    AUTO_FREE struct example *items = calloc(samples->count, sizeof *items);
    if (!pages || !items)
        return -ENOMEM;
    for (size_t i = 0; i < samples->page_count; i++)
        pages[i] = fps_model_project(model, samples->pages[i].features);
    size_t count = 0;
    for (size_t i = 0; i < samples->count; i++) {
        const struct fps_sample *sample = &samples->items[i];
        if (sample->gesture != gesture || !is_used(training, sample))
            continue;
        fps_model_inputs(part, &pages[sample->page], sample->rate_px_s, &sample->setting,
                         items[count].inputs);
        items[count++].output = fps_range_scale(part->output, log1p(sample->fps));
    }
    *examples = (struct examples){TAKE(items), count, FPS_INPUT_COUNT + model->component_count};
    return 0;
}

static int fit_pages(const struct fps_training *training, struct fps_model *model)
{
    bool used[FPS_MOST_PAGES] = {false};
    for (size_t i = 0; i < training->samples->count; i++)
        used[training->samples->items[i].page] |= is_used(training, &training->samples->items[i]);
    return components_fit(model, training->samples, used);
}

static int fit_gesture(const struct fps_training *training, enum fps_gesture gesture,
                       struct fps_model *model)
{
    struct fps_gesture_model *part = &model->gestures[gesture];
    part->trained = fit_ranges(training, gesture, part) >= FPS_LEAST_SAMPLES;
    if (!part->trained)
        return 0;
    struct examples examples;
    int status = fps_training_examples(training, model, gesture, &examples);
    if (status < 0)
        return status;
    status = network_train(&part->network, &examples, FPS_INPUT_COUNT, training->seed + gesture);
    free(examples.items);
    return status;
}

int fps_train(const struct fps_training *training, struct fps_model **model, struct error *error)
{
    struct fps_model *made = calloc(1, sizeof *made);
    if (!made)
        return error_set(error, -ENOMEM, "out of memory");
    memcpy(made->machine, training->samples->machine, sizeof made->machine);
    int status = training->without_features ? 0 : fit_pages(training, made);
    bool any = false;
    PROGRESS_STEPS(FPS_GESTURE_COUNT);
    for (enum fps_gesture gesture = 0; gesture < FPS_GESTURE_COUNT && status == 0; gesture++) {
        status = fit_gesture(training, gesture, made);
        any |= made->gestures[gesture].trained;
        progress_step();
    }
    if (status == 0 && any) {
        *model = made;
        return 0;
    }
    fps_model_free(made);
    if (status < 0)
        return error_set(error, status, "cannot train: %s", strerror(-status));
    return error_set(error, -ENODATA, "no gesture has %d samples to learn from; collect more",
                     FPS_LEAST_SAMPLES);
}
