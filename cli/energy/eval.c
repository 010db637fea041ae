#include "cli/command.h"
#include "cli/energy/energy.h"
#include "cli/energy/tables.h"
#include "common/json.h"
#include "common/progress.h"
#include "common/text.h"
#include "predictor/energy/evaluation.h"

static const char *const experiment_names[] = {"same_app", "same_apps", "unseen_app", NULL};

static const char *const experiment_titles[] = {
    "Same app: a model for each app, tested on a fifth of its versions",
    "Same apps: one model, tested on a fifth of every app's versions",
    "Unseen app: each app tested on a model that never saw it",
};

static const char *const predictor_names[] = {"model", "duration_only", "app_mean", "paper_noise"};

struct evaluation {
    const struct training_input *input;
    char *const *paths;
    uint64_t seed;
    bool by_app;
    json_t *results; /* NULL for text */
};

/* The apps of a table, or all apps, or one. */
struct scope {
    const char *name;
    struct energy_score score;
};

static json_t *scope_json(const struct scope *scope)
{
    const struct energy_score *score = &scope->score;
    double apps = (double)score->apps;
    json_t *object =
        json_pack("{s:o, s:i, s:i, s:i}", "name", json_text(scope->name), "apps", (int)score->apps,
                  "rows", (int)score->rows, "pairs", (int)score->pairs);
    if (score->apps == 0)
        return object;
    json_object_set_new(object, "in_range", json_real(score->in_range / apps));
    for (int by = 0; by < ENERGY_PREDICTOR_COUNT; by++) {
        bool has_direction = by < ENERGY_BY_NOISE && score->pairs > 0;
        json_t *direction =
            has_direction ? json_real(score->right_direction[by] / score->pairs) : NULL;
        json_object_set_new(object, predictor_names[by],
                            json_pack("{s:f, s:f, s:o?}", "mean_error", score->error[by] / apps,
                                      "mse", score->squared_error[by] / apps, "direction",
                                      direction));
    }
    return object;
}

static void print_scope(const struct scope *scope)
{
    const struct energy_score *score = &scope->score;
    double apps = (double)score->apps;
    if (score->apps == 0) {
        printf("  %s: too few rows to test\n", scope->name);
        return;
    }
    printf("  %s: %zu rows of %zu %s; %.0f%% inside the stated range\n", scope->name, score->rows,
           score->apps, score->apps == 1 ? "app" : "apps", 100 * score->in_range / apps);
    for (int by = 0; by < ENERGY_PREDICTOR_COUNT; by++) {
        printf("    %-14s mean error %5.1f%%   MSE %9.2f", predictor_names[by],
               100 * score->error[by] / apps, score->squared_error[by] / apps);
        if (by <= ENERGY_BY_DURATION && score->pairs > 0)
            printf("   direction right in %5.1f%% of %.0f pairs",
                   100 * score->right_direction[by] / score->pairs, score->pairs);
        putchar('\n');
    }
}

static void show_scope(const struct scope *scope, json_t *list)
{
    if (list)
        json_array_append_new(list, scope_json(scope));
    else
        print_scope(scope);
}

static int show_experiment(const struct evaluation *evaluation, int experiment,
                           const struct energy_outcome *outcomes)
{
    const struct energy_selection *all = &evaluation->input->all;
    size_t sources = evaluation->input->dataset.sources;
    AUTO_FREE struct scope *tables = calloc(sources, sizeof *tables);
    if (!tables)
        return command_fail("out of memory");
    json_t *app_list = evaluation->results ? json_array() : NULL;
    json_t *table_list = evaluation->results ? json_array() : NULL;
    if (!evaluation->results)
        printf("%s\n", experiment_titles[experiment]);

    struct scope overall = {.name = "all"};
    for (size_t first = 0, run; first < all->count; first += run) {
        run = energy_selection_run(all, first);
        struct energy_selection rows = {all->rows + first, run};
        struct scope app = {rows.rows[0]->app, energy_score_app(&rows, outcomes + first)};
        energy_score_add(&tables[rows.rows[0]->source].score, &app.score);
        energy_score_add(&overall.score, &app.score);
        if (app.score.apps > 0 && (app_list || evaluation->by_app))
            show_scope(&app, app_list);
    }
    for (size_t i = 0; i < sources && (table_list || sources > 1); i++) {
        tables[i].name = evaluation->paths[i];
        show_scope(&tables[i], table_list);
    }
    if (!evaluation->results) {
        print_scope(&overall);
        return STATUS_DONE;
    }
    json_t *object = scope_json(&overall);
    json_object_set_new(object, "by_file", table_list);
    json_object_set_new(object, "by_app", app_list);
    json_object_set_new(evaluation->results, experiment_names[experiment], object);
    return STATUS_DONE;
}

/* Runs one experiment, or all if `only` is negative. */
static int evaluate(const struct evaluation *evaluation, int only)
{
    const struct training_input *input = evaluation->input;
    AUTO_FREE struct energy_outcome *outcomes = calloc(input->all.count, sizeof *outcomes);
    int status = STATUS_DONE;
    for (int experiment = 0; experiment < ENERGY_EXPERIMENT_COUNT && status == STATUS_DONE;
         experiment++) {
        if (only >= 0 && only != experiment)
            continue;
        progress_start("Testing %s", experiment_names[experiment]);
        if (!outcomes ||
            energy_evaluate(&input->all, &input->recipe, (enum energy_experiment)experiment,
                            evaluation->seed, outcomes) < 0)
            return command_fail("out of memory");
        progress_stop();
        status = show_experiment(evaluation, experiment, outcomes);
    }
    if (status == STATUS_DONE && evaluation->results)
        return command_print_json(stdout, json_incref(evaluation->results));
    return status;
}

int energy_eval_main(int argc, char **argv)
{
    struct recipe_flags recipe = recipe_flags_unset();
    struct evaluation evaluation = {.paths = argv, .seed = 1};
    const char *experiment = NULL;
    bool json = false;
    const struct flag flags[] = {
        RECIPE_FLAGS(recipe),
        {"experiment", "NAME", "only same-app, same-apps or unseen-app", .text = &experiment},
        {"seed", "NUMBER", "picks the versions to test (default 1)", .count = &evaluation.seed},
        {"by-app", NULL, "show each app too", .is_set = &evaluation.by_app},
        {"json", NULL, "print one line of JSON", .is_set = &json},
        {0},
    };
    const struct options options = {
        .command = "eoffload energy eval",
        .operands = "FILE...",
        .description = "Trains on part of the tables and tests on the rest, in three experiments.\n"
                       "All tuning happens inside the training part. Apps count equally.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = -1,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    int only = experiment ? text_find_name(experiment_names, experiment) : -1;
    if (experiment && only < 0)
        return options_wrong_call(
            &options, "--experiment \"%s\" is not same-app, same-apps or unseen-app", experiment);

    struct training_input input;
    json_auto_t *results = json ? json_object() : NULL;
    evaluation.input = &input;
    evaluation.results = results;
    status = training_input_load(&input, &options, &recipe, argv);
    if (status == OPTIONS_GO_ON)
        status = evaluate(&evaluation, only);
    training_input_clear(&input);
    return status;
}
