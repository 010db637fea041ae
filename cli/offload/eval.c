#include "cli/command.h"
#include "cli/offload/offload.h"
#include "common/progress.h"
#include "predictor/offload/evaluation/scores.h"

#include <inttypes.h>

#define MOST_FOLDS 100

static double offload_share(const struct recorded_cases *cases)
{
    double ayes = 0;
    for (size_t i = 0; i < cases->count; i++)
        ayes += case_should_offload(&cases->items[i]);
    return ayes / (double)cases->count;
}

static int print_json(const struct recorded_cases *cases, const struct score *scores)
{
    json_t *schedulers = json_array();
    for (size_t i = 0; i < CONTENDER_COUNT; i++)
        json_array_append_new(schedulers,
                              json_pack("{ss sf sf sf}", "name", contenders[i].name, "accuracy",
                                        scores[i].accuracy, "penalty", scores[i].penalty,
                                        "over_oracle", scores[i].over_oracle));
    return command_print_json(stdout, json_pack("{sI sf so}", "cases", (json_int_t)cases->count,
                                                "offload_share", offload_share(cases), "schedulers",
                                                schedulers));
}

static int print_table(const struct recorded_cases *cases, const struct score *scores)
{
    printf("%zu cases; offloading is right in %.0f%%\n\n", cases->count,
           100 * offload_share(cases));
    printf("%-12s %8s %14s %18s\n", "scheduler", "right", "mean penalty", "time over oracle");
    for (size_t i = 0; i < CONTENDER_COUNT; i++)
        printf("%-12s %7.1f%% %13.1f%% %17.1f%%\n", contenders[i].name, 100 * scores[i].accuracy,
               100 * scores[i].penalty, 100 * scores[i].over_oracle);
    return STATUS_DONE;
}

static int evaluate(const struct recorded_cases *cases, struct folding folding, bool json)
{
    struct score scores[CONTENDER_COUNT];
    struct error error;
    progress_start("Scoring on %zu cases", cases->count);
    if (scores_compute(cases->items, cases->count, folding, scores, &error) < 0)
        return command_fail("%s", error.message);
    progress_stop();
    return json ? print_json(cases, scores) : print_table(cases, scores);
}

int offload_eval_main(int argc, char **argv)
{
    struct folding folding = {.folds = 10, .seed = 1};
    bool json = false;
    const struct flag flags[] = {
        {"folds", "N", "hold out one of N parts at a time (10)", .count = &folding.folds},
        {"seed", "N", "seeds the choice of the parts (1)", .count = &folding.seed},
        {"unseen-sizes", NULL, "hold out a workload's size on all links together",
         .is_set = &folding.by_workload},
        {"json", NULL, "print one line of JSON", .is_set = &json},
        {0},
    };
    const struct options options = {
        .command = "eoffload offload eval",
        .operands = "RECORDING...",
        .description = "Scores schedulers against the oracle, on cases that they were not trained "
                       "on.\nA case is a workload and a link that were recorded on both sides.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = -1,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    if (folding.folds < 2 || folding.folds > MOST_FOLDS)
        return options_wrong_call(&options, "--folds %" PRIu64 " is not from 2 to %d",
                                  folding.folds, MOST_FOLDS);

    struct recorded_cases cases;
    status = recorded_cases_read(argv, &cases);
    if (status == STATUS_DONE)
        status = evaluate(&cases, folding, json);
    recorded_cases_release(&cases);
    return status;
}
