#include "predictor/fps/training/evaluate.h"

#include "common/json.h"
#include "common/progress.h"
#include "common/random.h"
#include "predictor/fps/training/baselines.h"
#include "predictor/fps/training/train.h"

#include <errno.h>
#include <math.h>

/* What has been learnt from the pages outside one fold. */
struct learners {
    struct fps_model *model;
    struct fps_model *plain;
    struct baseline *linear[FPS_GESTURE_COUNT];
    struct baseline *svr[FPS_GESTURE_COUNT];
};

static void score(struct fps_evaluation *evaluation, enum fps_learner learner,
                  const struct fps_sample *sample, double predicted)
{
    const bool within[FPS_SUBSET_COUNT] = {
        [FPS_SUBSET_ALL] = true,
        [FPS_SUBSET_SLOW] = (sample->fps < FPS_SLOW),
        [FPS_SUBSET_SCROLL] = sample->gesture == FPS_SCROLL,
        [FPS_SUBSET_PINCH] = sample->gesture == FPS_PINCH,
    };
    for (size_t i = 0; i < FPS_SUBSET_COUNT; i++) {
        if (within[i]) {
            evaluation->errors[learner][i].sum += fabs(sample->fps - predicted) / sample->fps;
            evaluation->errors[learner][i].count++;
        }
    }
}

static int compare_conditions(const void *left, const void *right)
{
    const struct fps_sample *a = left;
    const struct fps_sample *b = right;
    const double differences[] = {(double)a->page - (double)b->page,
                                  (double)a->gesture - b->gesture, a->rate_px_s - b->rate_px_s,
                                  (double)a->setting.cluster - (double)b->setting.cluster,
                                  (double)a->setting.khz - b->setting.khz};
    for (size_t i = 0; i < ARRAY_SIZE(differences); i++) {
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    }
    return 0;
}

static int score_repeats(const struct fps_samples *samples, struct fps_evaluation *evaluation)
{
    AUTO_FREE struct fps_sample *sorted = calloc(samples->count, sizeof *sorted);
    if (!sorted)
        return -ENOMEM;
    size_t count = 0;
    for (size_t i = 0; i < samples->count; i++) {
        if (samples->items[i].fps > 0)
            sorted[count++] = samples->items[i];
    }
    qsort(sorted, count, sizeof *sorted, compare_conditions);
    for (size_t i = 1; i < count; i++) {
        if (compare_conditions(&sorted[i - 1], &sorted[i]) == 0) {
            score(evaluation, FPS_REPEAT, &sorted[i], sorted[i - 1].fps);
            score(evaluation, FPS_REPEAT, &sorted[i - 1], sorted[i].fps);
        }
    }
    return 0;
}

static void learners_clear(struct learners *learners)
{
    fps_model_free(learners->model);
    fps_model_free(learners->plain);
    for (size_t i = 0; i < FPS_GESTURE_COUNT; i++) {
        baseline_free(learners->linear[i]);
        baseline_free(learners->svr[i]);
    }
}

static int learners_fit(struct learners *learners, struct fps_training training,
                        struct error *error)
{
    PROGRESS_STEPS(2);
    int status = fps_train(&training, &learners->model, error);
    progress_step();
    training.without_features = true;
    if (status == 0)
        status = fps_train(&training, &learners->plain, error);
    for (enum fps_gesture gesture = 0; gesture < FPS_GESTURE_COUNT && status == 0; gesture++) {
        if (!learners->model->gestures[gesture].trained)
            continue;
        struct examples examples;
        if (fps_training_examples(&training, learners->model, gesture, &examples) < 0)
            return error_set(error, -ENOMEM, "out of memory");
        learners->linear[gesture] = baseline_fit(BASELINE_LINEAR, &examples);
        learners->svr[gesture] = baseline_fit(BASELINE_SVR, &examples);
        free(examples.items);
        if (!learners->linear[gesture] || !learners->svr[gesture])
            return error_set(error, -EDOM, "cannot fit the simpler models");
    }
    return status;
}

/* Adds up how the prediction's logarithm changes with each feature, by way of the components. */
static void add_slopes(const struct fps_model *model, const struct fps_sample *sample,
                       struct fps_page_vector page, double *slopes)
{
    const float step = 0.05F;
    const struct fps_gesture_model *part = &model->gestures[sample->gesture];
    double base = log1p(fps_model_predict(part, &page, sample->rate_px_s, &sample->setting));
    double by_component[FPS_MOST_COMPONENTS];
    for (size_t i = 0; i < model->component_count; i++) {
        page.components[i] += step;
        double moved = log1p(fps_model_predict(part, &page, sample->rate_px_s, &sample->setting));
        by_component[i] = (moved - base) / step;
        page.components[i] -= step;
    }
    for (size_t i = 0; i < model->feature_count; i++) {
        double slope = 0;
        for (size_t j = 0; j < model->component_count; j++)
            slope += by_component[j] * model->features[i].loadings[j];
        slopes[i] += fabs(slope);
    }
}

static void score_sample(const struct learners *learners, const struct fps_sample *sample,
                         const struct fps_page_vector *page, struct fps_evaluation *evaluation)
{
    static const struct fps_page_vector average_page;
    enum fps_gesture gesture = sample->gesture;
    const struct fps_gesture_model *part = &learners->model->gestures[gesture];
    score(evaluation, FPS_NETWORK, sample,
          fps_model_predict(part, page, sample->rate_px_s, &sample->setting));
    score(evaluation, FPS_NETWORK_WITHOUT_FEATURES, sample,
          fps_model_predict(&learners->plain->gestures[gesture], &average_page, sample->rate_px_s,
                            &sample->setting));
    float inputs[NETWORK_WIDTH];
    fps_model_inputs(part, page, sample->rate_px_s, &sample->setting, inputs);
    score(evaluation, FPS_LINEAR, sample,
          fps_model_output(part, baseline_predict(learners->linear[gesture], inputs)));
    score(evaluation, FPS_SVR, sample,
          fps_model_output(part, baseline_predict(learners->svr[gesture], inputs)));
}

static int score_fold(const struct learners *learners, const struct fps_training *training,
                      struct fps_evaluation *evaluation)
{
    const struct fps_samples *samples = training->samples;
    const struct fps_model *model = learners->model;
    AUTO_FREE double *slopes = calloc(model->feature_count + 1, sizeof *slopes);
    if (!slopes)
        return -ENOMEM;
    size_t count = 0;
    for (size_t i = 0; i < samples->count; i++) {
        const struct fps_sample *sample = &samples->items[i];
        if (training->pages[sample->page] || sample->fps <= 0 ||
            !model->gestures[sample->gesture].trained)
            continue;
        struct fps_page_vector page =
            fps_model_project(model, samples->pages[sample->page].features);
        score_sample(learners, sample, &page, evaluation);
        add_slopes(model, sample, page, slopes);
        count++;
    }
    for (size_t i = 0; i < model->feature_count && count > 0; i++) {
        const char *name = model->features[i].name;
        double before = json_number_at(evaluation->importance, name);
        json_object_set_new(evaluation->importance, name,
                            json_real(before + slopes[i] / (double)count / FPS_FOLDS));
    }
    return 0;
}

/* Shuffles the pages that have samples, and returns their number. */
static size_t deal_pages(const struct fps_samples *samples, uint64_t seed, size_t *order)
{
    bool dealt[FPS_MOST_PAGES] = {false};
    size_t count = 0;
    for (size_t i = 0; i < samples->count; i++) {
        size_t page = samples->items[i].page;
        if (samples->items[i].fps <= 0 || dealt[page])
            continue;
        dealt[page] = true;
        size_t place = (size_t)random_below(&seed, count + 1);
        order[count++] = order[place];
        order[place] = page;
    }
    return count;
}

int fps_evaluate(const struct fps_samples *samples, uint64_t seed,
                 struct fps_evaluation *evaluation, struct error *error)
{
    size_t order[FPS_MOST_PAGES] = {0};
    *evaluation = (struct fps_evaluation){.page_count = deal_pages(samples, seed, order),
                                          .importance = json_object()};
    if (evaluation->page_count < FPS_FOLDS)
        return error_set(error, -ENODATA, "cross-validation needs samples of %d pages, not %zu",
                         FPS_FOLDS, evaluation->page_count);
    PROGRESS_STEPS(FPS_FOLDS);
    for (size_t fold = 0; fold < FPS_FOLDS; fold++) {
        bool used[FPS_MOST_PAGES] = {false};
        for (size_t i = 0; i < evaluation->page_count; i++)
            used[order[i]] = i % FPS_FOLDS != fold;
        struct fps_training training = {.samples = samples, .pages = used, .seed = seed};
        struct learners learners = {0};
        int status = learners_fit(&learners, training, error);
        if (status == 0 && score_fold(&learners, &training, evaluation) < 0)
            status = error_set(error, -ENOMEM, "out of memory");
        learners_clear(&learners);
        progress_step();
        if (status < 0)
            return status;
    }
    return score_repeats(samples, evaluation) < 0 ? error_set(error, -ENOMEM, "out of memory") : 0;
}
