#include "predictor/energy/evaluation.h"

#include "common/progress.h"
#include "common/random.h"
#include "predictor/energy/statistics.h"

#include <errno.h>
#include <math.h>

#define TESTED_ONE_IN 5
#define NOISE_SHARE 0.1

/* A table with more apps than this is tested in SHARED_FOLDS parts, not one app at a time. */
#define MOST_APPS_HELD_OUT_SINGLY 32
#define SHARED_FOLDS 10

/* A version is paired with at most this many others, which keeps the work linear. */
#define MOST_PARTNERS 256

enum {
    TESTING,
    TRAINING
};

struct baselines {
    double joules; /* the mean of the apps' means */
    double watts;  /* the one power that gives the least mean error */
};

static int find_baselines(const struct energy_selection *selection, struct baselines *baselines)
{
    AUTO_FREE double *weights = energy_selection_weights(selection, false);
    AUTO_FREE struct weighted_value *powers = calloc(selection->count, sizeof *powers);
    if (!weights || !powers)
        return -ENOMEM;
    for (size_t i = 0; i < selection->count; i++) {
        double watts = selection->rows[i]->joules / selection->rows[i]->sample.seconds;
        powers[i] = (struct weighted_value){watts, weights[i] / watts};
        baselines->joules += weights[i] * selection->rows[i]->joules;
    }
    baselines->watts = statistics_quantile(powers, selection->count, 0.5);
    return 0;
}

/* The mean joules of those of these rows that were trained on, or `otherwise` if none was. */
static double trained_mean(const struct energy_row **rows, const size_t *folds, size_t count,
                           size_t held_out, double otherwise)
{
    double sum = 0, trained = 0;
    for (size_t i = 0; i < count; i++) {
        if (folds[i] != held_out) {
            sum += rows[i]->joules;
            trained++;
        }
    }
    return trained > 0 ? sum / trained : otherwise;
}

static int test_fold(const struct energy_selection *all, const size_t *folds, size_t fold,
                     const struct energy_recipe *recipe, struct energy_outcome *outcomes)
{
    struct energy_selection rest;
    if (energy_selection_without(all, folds, fold, &rest) < 0)
        return -ENOMEM;
    struct energy_fit fit;
    struct baselines baselines = {0};
    int result = rest.count < all->count ? energy_train_fit(&rest, recipe, &fit) : -EINVAL;
    if (result == 0)
        result = find_baselines(&rest, &baselines);
    free(rest.rows);
    if (result < 0)
        return result == -EINVAL ? 0 : result;

    for (size_t first = 0, run; first < all->count; first += run) {
        run = energy_selection_run(all, first);
        double app_mean =
            trained_mean(all->rows + first, folds + first, run, fold, baselines.joules);
        for (size_t i = first; i < first + run; i++) {
            if (folds[i] != fold)
                continue;
            const struct energy_row *row = all->rows[i];
            struct energy_estimate estimate =
                energy_fit_estimate(&fit, &row->sample, row->idle_watts);
            outcomes[i] = (struct energy_outcome){
                .is_tested = true,
                .is_in_range =
                    row->joules >= estimate.low_joules && row->joules <= estimate.high_joules,
                .joules = {estimate.joules, baselines.watts * row->sample.seconds, app_mean},
            };
        }
    }
    return 0;
}

/* Marks a random fifth of each app's rows for testing. */
static void split_versions(const struct energy_selection *all, uint64_t seed, size_t *folds)
{
    for (size_t first = 0, run; first < all->count; first += run) {
        run = energy_selection_run(all, first);
        size_t wanted = run / TESTED_ONE_IN;
        for (size_t i = 0; i < run; i++) {
            bool is_taken = random_below(&seed, run - i) < wanted;
            folds[first + i] = is_taken ? TESTING : TRAINING;
            wanted -= is_taken;
        }
    }
}

/* Gives each app a fold, by the table of its first row. Returns their number, or -ENOMEM. */
static ssize_t split_apps(const struct energy_selection *all, size_t *folds)
{
    size_t sources = 1, fold_count = 0;
    for (size_t i = 0; i < all->count; i++)
        sources = MAX(sources, all->rows[i]->source + 1);
    struct source {
        size_t apps, first_fold, fold_count, turn;
    };
    AUTO_FREE struct source *tables = calloc(sources, sizeof *tables);
    if (!tables)
        return -ENOMEM;
    for (size_t first = 0; first < all->count; first += energy_selection_run(all, first))
        tables[all->rows[first]->source].apps++;
    for (struct source *table = tables; table < tables + sources; table++) {
        table->first_fold = fold_count;
        table->fold_count = table->apps <= MOST_APPS_HELD_OUT_SINGLY ? table->apps : SHARED_FOLDS;
        fold_count += table->fold_count;
    }
    for (size_t first = 0, run; first < all->count; first += run) {
        run = energy_selection_run(all, first);
        struct source *table = &tables[all->rows[first]->source];
        for (size_t i = first; i < first + run; i++)
            folds[i] = table->first_fold + table->turn;
        table->turn = table->turn + 1 < table->fold_count ? table->turn + 1 : 0;
    }
    return (ssize_t)fold_count;
}

int energy_evaluate(const struct energy_selection *all, const struct energy_recipe *recipe,
                    enum energy_experiment experiment, uint64_t seed,
                    struct energy_outcome *outcomes)
{
    AUTO_FREE size_t *folds = calloc(all->count, sizeof *folds);
    if (!folds)
        return -ENOMEM;
    for (size_t i = 0; i < all->count; i++)
        outcomes[i] = (struct energy_outcome){0};
    struct energy_recipe tuned = *recipe;
    tuned.same_apps = experiment != ENERGY_UNSEEN_APP;

    int result = 0;
    if (experiment == ENERGY_UNSEEN_APP) {
        ssize_t fold_count = split_apps(all, folds);
        PROGRESS_STEPS((size_t)MAX(fold_count, 0));
        for (ssize_t fold = 0; fold < fold_count && result == 0; fold++) {
            result = test_fold(all, folds, (size_t)fold, &tuned, outcomes);
            progress_step();
        }
        return fold_count < 0 ? -ENOMEM : result;
    }
    split_versions(all, seed, folds);
    PROGRESS_STEPS(experiment == ENERGY_SAME_APP ? energy_selection_apps(all) : 1);
    for (size_t first = 0, run; first < all->count && result == 0; first += run) {
        run = experiment == ENERGY_SAME_APP ? energy_selection_run(all, first) : all->count;
        struct energy_selection part = {all->rows + first, run};
        result = test_fold(&part, folds + first, TESTING, &tuned, outcomes + first);
        progress_step();
    }
    return result;
}

static void score_pair(struct energy_score *score, const struct energy_selection *app,
                       const struct energy_outcome *outcomes, size_t a, size_t b)
{
    double first = app->rows[a]->joules, second = app->rows[b]->joules;
    if (!outcomes[a].is_tested || !outcomes[b].is_tested ||
        fmax(first, second) <= fmin(first, second) * (1 + ENERGY_CLEAR_DIFFERENCE))
        return;
    score->pairs++;
    for (int by = 0; by < ENERGY_BY_NOISE; by++)
        score->right_direction[by] +=
            (outcomes[a].joules[by] - outcomes[b].joules[by]) * (first - second) > 0;
}

struct energy_score energy_score_app(const struct energy_selection *app,
                                     const struct energy_outcome *outcomes)
{
    struct energy_score score = {0};
    double noise = 0;
    for (size_t i = 0; i < app->count; i++) {
        score.rows += outcomes[i].is_tested;
        noise += NOISE_SHARE * app->rows[i]->joules / (double)app->count;
    }
    score.apps = score.rows > 0;
    size_t stride = (app->count + MOST_PARTNERS - 1) / MOST_PARTNERS;
    for (size_t i = 0; i < app->count; i++) {
        if (!outcomes[i].is_tested)
            continue;
        double truth = app->rows[i]->joules, share = 1 / (double)score.rows;
        for (int by = 0; by < ENERGY_BY_NOISE; by++) {
            double error = outcomes[i].joules[by] - truth;
            score.error[by] += share * fabs(error) / truth;
            score.squared_error[by] += share * error * error;
        }
        score.error[ENERGY_BY_NOISE] += share * noise * sqrt(2 / M_PI) / truth;
        score.squared_error[ENERGY_BY_NOISE] += share * noise * noise;
        score.in_range += share * outcomes[i].is_in_range;
        for (size_t partner = i + 1; partner < app->count; partner += stride)
            score_pair(&score, app, outcomes, i, partner);
    }
    return score;
}

void energy_score_add(struct energy_score *sum, const struct energy_score *part)
{
    sum->apps += part->apps;
    sum->rows += part->rows;
    sum->in_range += part->in_range;
    sum->pairs += part->pairs;
    for (int by = 0; by < ENERGY_PREDICTOR_COUNT; by++) {
        sum->error[by] += part->error[by];
        sum->squared_error[by] += part->squared_error[by];
    }
    for (int by = 0; by < ENERGY_BY_NOISE; by++)
        sum->right_direction[by] += part->right_direction[by];
}
