#include "cli/energy/tables.h"

#include "cli/command.h"
#include "cli/energy/pricing.h"
#include "common/log.h"
#include "common/text.h"

#include <math.h>

struct recipe_flags recipe_flags_unset(void)
{
    return (struct recipe_flags){.penalty = NAN, .epsilon = NAN};
}

static int make_recipe(const struct options *options, const struct recipe_flags *flags,
                       struct energy_recipe *recipe)
{
    *recipe = flags->paper ? energy_recipe_paper() : energy_recipe_default();
    if (flags->method) {
        int method = text_find_name(energy_method_names, flags->method);
        if (method < 0)
            return options_wrong_call(options, "--method \"%s\" is not robust, nnls, ridge or svr",
                                      flags->method);
        recipe->method = (enum energy_method)method;
    }
    if (flags->intercept && flags->no_intercept)
        return options_wrong_call(options, "give --intercept or --no-intercept, not both");
    if (flags->penalty < 0 || flags->penalty > ENERGY_MOST || flags->epsilon < 0 ||
        flags->epsilon > ENERGY_MOST)
        return options_wrong_call(options, "--penalty and --epsilon go from 0 to %g", ENERGY_MOST);
    recipe->plain |= flags->plain;
    recipe->intercept = flags->intercept;
    recipe->penalty = flags->penalty;
    if (!isnan(flags->epsilon))
        recipe->epsilon = flags->epsilon;
    if (flags->calls_only)
        recipe->features &= ENERGY_GROUPS;
    if (flags->clock_calls)
        recipe->features |= ENERGY_USER_SPACE_GROUPS;
    if (flags->idle_watts && text_same_name(flags->idle_watts, "fit")) {
        recipe->idle_watts = NAN;
        return OPTIONS_GO_ON;
    }
    return pricing_parse_idle(options, flags->idle_watts, &recipe->idle_watts);
}

struct table *tables_read(const char *path)
{
    struct table *table;
    struct error error;
    if (energy_table_read(path, &table, &error) < 0) {
        command_fail("%s", error.message);
        return NULL;
    }
    char names[200];
    if (energy_table_unknown_columns(table, names, sizeof names) > 0)
        log_warn("%s, line %zu: ignoring columns that name no known call or figure: %s", path,
                 table_header_line(table), names);
    return table;
}

/* The first table settles which usage figures the model has. */
static void settle_usage(struct energy_recipe *recipe, const struct table *table)
{
    uint64_t usage = energy_table_usage(table);
    for (int feature = ENERGY_GROUP_COUNT; usage && feature < ENERGY_FEATURE_COUNT; feature++) {
        if (recipe->features & ~usage & ENERGY_BIT(feature))
            log_warn("%s, line %zu: there is no column \"%s\", so the model will do without",
                     table_path(table), table_header_line(table), energy_feature_name(feature));
    }
    recipe->features &= ENERGY_GROUPS | usage;
}

static int add_table(struct training_input *input, const char *path)
{
    struct table *table = tables_read(path);
    if (!table)
        return STATUS_FAILED;
    if (input->dataset.sources == 0)
        settle_usage(&input->recipe, table);
    struct error error;
    int result = energy_dataset_add_table(&input->dataset, table,
                                          input->recipe.features & ENERGY_USAGE, true, &error);
    table_free(table);
    return result < 0 ? command_fail("%s", error.message) : OPTIONS_GO_ON;
}

int training_input_load(struct training_input *input, const struct options *options,
                        const struct recipe_flags *flags, char *const *paths)
{
    *input = (struct training_input){0};
    int status = make_recipe(options, flags, &input->recipe);
    for (char *const *path = paths; *path && status == OPTIONS_GO_ON; path++)
        status = add_table(input, *path);
    if (status != OPTIONS_GO_ON)
        return status;

    const struct energy_dataset *dataset = &input->dataset;
    if (dataset->count < ENERGY_FEWEST_ROWS)
        return command_fail("%s, line %zu: too few rows: the data ends after %zu, and training "
                            "needs %d",
                            paths[dataset->sources - 1], dataset->rows[dataset->count - 1].line,
                            dataset->count, ENERGY_FEWEST_ROWS);
    if (energy_selection_all(dataset, &input->all) < 0)
        return command_fail("out of memory");
    return OPTIONS_GO_ON;
}

void training_input_clear(struct training_input *input)
{
    free(input->all.rows);
    energy_dataset_clear(&input->dataset);
}
