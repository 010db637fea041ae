/* eoffload fps train */
#include "predictor/fps/training/train.h"
#include "cli/browser/fps.h"
#include "cli/command.h"
#include "common/json.h"
#include "common/log.h"
#include "common/progress.h"
#include "predictor/fps/model_file.h"

static int print_outcome(const struct fps_model *model, const struct fps_samples *samples,
                         const char *path, bool json)
{
    json_auto_t *gestures = json_array();
    for (size_t i = 0; i < FPS_GESTURE_COUNT; i++) {
        if (model->gestures[i].trained)
            json_array_append_new(gestures, json_string(fps_gesture_names[i]));
        else
            log_warn("%s has fewer than %d samples, and will go by measured FPS alone",
                     fps_gesture_names[i], FPS_LEAST_SAMPLES);
    }
    if (json)
        return command_print_json(
            stdout,
            json_pack("{so ss sO sI sI sI sI}", "model", json_text(path), "machine", model->machine,
                      "gestures", gestures, "samples", (json_int_t)samples->count, "pages",
                      (json_int_t)samples->page_count, "features", (json_int_t)model->feature_count,
                      "components", (json_int_t)model->component_count));
    printf("Trained on %zu samples of %zu pages, with %zu features in %zu components.\n"
           "Wrote %s, for %s.\n",
           samples->count, samples->page_count, model->feature_count, model->component_count, path,
           model->machine);
    return STATUS_DONE;
}

static int train(const char *samples_path, struct fps_training training, const char *path,
                 bool json)
{
    struct fps_samples samples = {0};
    struct fps_model *model = NULL;
    struct error error;
    training.samples = &samples;
    int status = fps_samples_read(&samples, samples_path, &error);
    progress_start("Training on %zu samples", samples.count);
    if (status == 0)
        status = fps_train(&training, &model, &error);
    progress_stop();
    if (status == 0)
        status = fps_model_write(path, model, &error);
    status = status != 0 ? command_fail("%s", error.message)
                         : print_outcome(model, &samples, path, json);
    fps_model_free(model);
    fps_samples_clear(&samples);
    return status;
}

int fps_train_main(int argc, char **argv)
{
    struct fps_training training = {.seed = 1};
    const char *output = NULL;
    bool json = false;
    const struct flag flags[] = {
        {"output", "FILE", "where to write it (where the browser looks)", .text = &output,
         .letter = 'o'},
        {"no-features", NULL, "ignore what pages hold; needs no DevTools pipe",
         .is_set = &training.without_features},
        {"seed", "N", "for the first weights and the order of samples (1)",
         .count = &training.seed},
        {"json", NULL, "print one line of JSON", .is_set = &json},
        {0},
    };
    const struct options options = {
        "eoffload fps train",
        "SAMPLES",
        "Makes a model from the folder that `eoffload fps collect` wrote.",
        flags,
        .least_operands = 1,
        .most_operands = 1};
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    AUTO_FREE char *path = fps_choose_model_path(output);
    return path ? train(argv[0], training, path, json) : STATUS_FAILED;
}
