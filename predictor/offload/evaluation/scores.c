#include "predictor/offload/evaluation/scores.h"

#include "common/progress.h"
#include "common/random.h"

#include <errno.h>
#include <string.h>

struct workspace {
    size_t *groups; /* of each case, numbered in a random order */
    size_t *numbers;
    struct offload_case *training;
    struct offload_case *questions;
    bool *answers;
};

/* Returns how many groups there are. */
static size_t draw_groups(const struct offload_case *cases, size_t count, struct folding folding,
                          const struct workspace *space)
{
    size_t groups = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || !folding.by_workload || cases[i].local != cases[i - 1].local) {
            size_t other = (size_t)random_below(&folding.seed, groups + 1);
            space->numbers[groups] = space->numbers[other];
            space->numbers[other] = groups++;
        }
        space->groups[i] = groups - 1;
    }
    for (size_t i = 0; i < count; i++)
        space->groups[i] = space->numbers[space->groups[i]];
    return groups;
}

/* Adds sums, of which `over_oracle` is in seconds. */
static void tally(const struct trial *trial, struct score *score)
{
    for (size_t i = 0; i < trial->question_count; i++) {
        const struct offload_case *item = &trial->questions[i];
        double best = case_seconds(item, case_should_offload(item));
        double loss = case_seconds(item, trial->offload[i]) - best;
        score->accuracy += loss == 0;
        score->penalty += loss / best;
        score->over_oracle += loss;
    }
}

static int run_fold(const struct offload_case *cases, size_t count, size_t fold, size_t folds,
                    const struct workspace *space, struct score *scores)
{
    struct trial trial = {space->training, 0, space->questions, 0, space->answers};
    for (size_t i = 0; i < count; i++) {
        if (space->groups[i] % folds == fold)
            space->questions[trial.question_count++] = cases[i];
        else
            space->training[trial.training_count++] = cases[i];
    }
    for (size_t i = 0; i < CONTENDER_COUNT; i++) {
        int result = contenders[i].answer(&trial, contenders[i].parameter);
        if (result < 0)
            return result;
        tally(&trial, &scores[i]);
    }
    return 0;
}

static void turn_into_shares(const struct offload_case *cases, size_t count, struct score *scores)
{
    double oracle_seconds = 0;
    for (size_t i = 0; i < count; i++)
        oracle_seconds += case_seconds(&cases[i], case_should_offload(&cases[i]));
    for (size_t i = 0; i < CONTENDER_COUNT; i++) {
        scores[i].accuracy /= (double)count;
        scores[i].penalty /= (double)count;
        scores[i].over_oracle /= oracle_seconds;
    }
}

int scores_compute(const struct offload_case *cases, size_t count, struct folding folding,
                   struct score scores[CONTENDER_COUNT], struct error *error)
{
    AUTO_FREE size_t *indexes = calloc(2 * count, sizeof *indexes);
    AUTO_FREE struct offload_case *copies = calloc(2 * count, sizeof *copies);
    AUTO_FREE bool *answers = calloc(count, sizeof *answers);
    if (!indexes || !copies || !answers)
        return error_set(error, -ENOMEM, "out of memory for the cases");
    const struct workspace space = {indexes, indexes + count, copies, copies + count, answers};
    size_t groups = draw_groups(cases, count, folding, &space);
    if (groups < 2)
        return error_set(error, -ENODATA,
                         "there is only one %s, so none is left to train on; record more sizes%s",
                         folding.by_workload ? "workload" : "case",
                         folding.by_workload ? "" : " or links");

    memset(scores, 0, CONTENDER_COUNT * sizeof *scores);
    size_t folds = (size_t)MIN(folding.folds, groups);
    PROGRESS_STEPS(folds);
    for (size_t fold = 0; fold < folds; fold++) {
        if (run_fold(cases, count, fold, folds, &space, scores) < 0)
            return error_set(error, -ENOMEM, "out of memory for a scheduler");
        progress_step();
    }
    turn_into_shares(cases, count, scores);
    return 0;
}
