/* eoffload fps eval */
#include "cli/browser/fps.h"
#include "cli/command.h"
#include "common/json.h"
#include "common/progress.h"
#include "predictor/fps/training/evaluate.h"

#include <math.h>

#define FEATURES_SHOWN 10

struct label {
    const char *key;
    const char *title;
};

static const struct label learners[FPS_LEARNER_COUNT] = {
    [FPS_NETWORK] = {"network", "network"},
    [FPS_NETWORK_WITHOUT_FEATURES] = {"network_without_features", "network, no page features"},
    [FPS_LINEAR] = {"linear", "linear regression"},
    [FPS_SVR] = {"svr", "SVR"},
    [FPS_REPEAT] = {"repeat", "noise between repeats"},
};

static const struct label subsets[FPS_SUBSET_COUNT] = {
    [FPS_SUBSET_ALL] = {"all", "all"},
    [FPS_SUBSET_SLOW] = {"below_55_fps", "< 55 FPS"},
    [FPS_SUBSET_SCROLL] = {"scroll", "scroll"},
    [FPS_SUBSET_PINCH] = {"pinch", "pinch"},
};

static json_t *percent(double share)
{
    return json_real(round(share * 1e4) / 100);
}

/* Takes the most important features out of `importance`. */
static json_t *rank_features(json_t *importance)
{
    json_t *ranked = json_array();
    while (json_array_size(ranked) < FEATURES_SHOWN && json_object_size(importance) > 0) {
        const char *best = NULL;
        double most = -1;
        const char *name;
        const json_t *value;
        json_object_foreach (importance, name, value) {
            if (json_number_value(value) > most) {
                most = json_number_value(value);
                best = name;
            }
        }
        json_array_append_new(ranked,
                              json_pack("{ss so}", "name", best, "effect_percent", percent(most)));
        json_object_del(importance, best);
    }
    return ranked;
}

static json_t *describe(const struct fps_evaluation *evaluation, const char *machine)
{
    json_t *errors = json_object();
    json_t *counts = json_object();
    for (size_t i = 0; i < FPS_LEARNER_COUNT; i++) {
        json_t *row = json_object();
        for (size_t j = 0; j < FPS_SUBSET_COUNT; j++) {
            const struct fps_error *error = &evaluation->errors[i][j];
            json_object_set_new(row, subsets[j].key,
                                error->count ? percent(error->sum / (double)error->count)
                                             : json_null());
            if (i == FPS_NETWORK)
                json_object_set_new(counts, subsets[j].key, json_integer((json_int_t)error->count));
        }
        json_object_set_new(errors, learners[i].key, row);
    }
    return json_pack("{ss si sI so so so}", "machine", machine, "folds", FPS_FOLDS, "pages",
                     (json_int_t)evaluation->page_count, "samples", counts, "error_percent", errors,
                     "features", rank_features(evaluation->importance));
}

static void print_row(const char *title, const json_t *row, const char *format)
{
    printf("\n%-26s", title);
    for (size_t i = 0; i < FPS_SUBSET_COUNT; i++) {
        const json_t *cell = json_object_get(row, subsets[i].key);
        if (json_is_number(cell))
            printf(format, json_number_value(cell));
        else
            printf("%10s", "-");
    }
}

static void print_table(const json_t *result)
{
    printf("Mean error on unseen pages: %d folds of %.0f pages, on %s\n\n%26s", FPS_FOLDS,
           json_number_at(result, "pages"), json_string_value(json_object_get(result, "machine")),
           "");
    for (size_t i = 0; i < FPS_SUBSET_COUNT; i++)
        printf("%10s", subsets[i].title);
    print_row("samples", json_object_get(result, "samples"), "%10.0f");
    for (size_t i = 0; i < FPS_LEARNER_COUNT; i++)
        print_row(learners[i].title,
                  json_object_get(json_object_get(result, "error_percent"), learners[i].key),
                  "%9.1f%%");
    printf("\n\nThe features that change a prediction most, from their lowest value to their "
           "highest\n");
    size_t i;
    const json_t *feature;
    json_array_foreach (json_object_get(result, "features"), i, feature)
        printf("%6.2f%%  %s\n", json_number_at(feature, "effect_percent"),
               json_string_value(json_object_get(feature, "name")));
}

int fps_eval_main(int argc, char **argv)
{
    uint64_t seed = 1;
    bool json = false;
    const struct flag flags[] = {
        {"seed", "N", "for the folds and the training (1)", .count = &seed},
        {"json", NULL, "print one line of JSON", .is_set = &json},
        {0},
    };
    const struct options options = {
        "eoffload fps eval",
        "SAMPLES",
        "Gives the error of the network and of simpler models on pages that they have not seen.",
        flags,
        .least_operands = 1,
        .most_operands = 1};
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    struct fps_samples samples = {0};
    struct fps_evaluation evaluation = {0};
    struct error error;
    status = fps_samples_read(&samples, argv[0], &error);
    progress_start("Testing %d folds", FPS_FOLDS);
    if (status == 0)
        status = fps_evaluate(&samples, seed, &evaluation, &error);
    progress_stop();
    json_auto_t *result = status < 0 ? NULL : describe(&evaluation, samples.machine);
    json_decref(evaluation.importance);
    fps_samples_clear(&samples);
    if (status < 0)
        return command_fail("%s", error.message);
    if (json || !result)
        return command_print_json(stdout, TAKE(result));
    print_table(result);
    return STATUS_DONE;
}
