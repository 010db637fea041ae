#include "cli/command.h"
#include "cli/energy/energy.h"
#include "cli/energy/pricing.h"
#include "cli/energy/tables.h"
#include "common/json.h"
#include "common/log.h"

#include <math.h>

struct prediction {
    const struct pricing *pricing;
    const struct energy_fit *fit;
    struct energy_dataset dataset;
};

static void warn_of_missing_groups(const struct prediction *prediction, const struct table *table)
{
    for (int group = 0; group < ENERGY_GROUP_COUNT; group++) {
        if (prediction->fit->terms[group].joules != 0 &&
            !(prediction->dataset.groups & ENERGY_BIT(group)))
            log_warn("%s, line %zu: no column has calls of the group \"%s\"; taking them as 0",
                     table_path(table), table_header_line(table), energy_feature_name(group));
    }
}

/* A table with some of the usage figures has probably lost the others, so that is an error. */
static int load_rows(struct prediction *prediction, const struct table *table)
{
    const struct energy_fit *best = &prediction->pricing->model.fits[0];
    prediction->fit = energy_table_usage(table) ? best : pricing_fit(prediction->pricing, 0);
    if (!prediction->fit)
        return STATUS_FAILED;
    struct error error;
    if (energy_dataset_add_table(&prediction->dataset, table,
                                 prediction->fit->features & ENERGY_USAGE, false, &error) < 0)
        return command_fail("%s", error.message);
    if (prediction->fit != best)
        log_warn("%s, line %zu: there is no column \"cpu_seconds\", so only calls are used",
                 table_path(table), table_header_line(table));
    warn_of_missing_groups(prediction, table);
    return OPTIONS_GO_ON;
}

static struct energy_estimate estimate_row(const struct prediction *prediction, size_t index)
{
    const struct energy_row *row = &prediction->dataset.rows[index];
    double idle_watts = prediction->pricing->idle_watts;
    return energy_fit_estimate(prediction->fit, &row->sample,
                               isnan(idle_watts) ? row->idle_watts : idle_watts);
}

static bool is_outside(const struct energy_estimate *estimate)
{
    return estimate->above_training || estimate->duration_is_outside;
}

/* Row by row, so that a long table needs no tree of it all. */
static int print_json(const struct prediction *prediction, const struct table *table)
{
    int app = table_find_column(table, "app"), version = table_find_column(table, "version");
    for (size_t i = 0; i < prediction->dataset.count; i++) {
        struct energy_estimate estimate = estimate_row(prediction, i);
        json_auto_t *row = json_pack(
            "{s:o, s:o, s:f, s:f, s:f, s:b, s:s}", "app", json_text(table_text(table, i, app)),
            "version", json_text(table_text(table, i, version)), "joules", estimate.joules,
            "low_joules", estimate.low_joules, "high_joules", estimate.high_joules,
            "outside_training", is_outside(&estimate), "device", prediction->pricing->model.device);
        double grams = estimate.joules * prediction->pricing->grams_a_joule;
        if (!isnan(grams))
            json_object_set_new(row, "co2_grams", json_real(grams));
        if (!row)
            return command_fail("out of memory while writing the result");
        fputs(i == 0 ? "[" : ", ", stdout);
        json_dumpf(row, stdout, JSON_REAL_PRECISION(10));
    }
    puts("]");
    return STATUS_DONE;
}

static int print_table(const struct prediction *prediction, const struct table *table)
{
    int app = table_find_column(table, "app"), version = table_find_column(table, "version");
    double grams_a_joule = prediction->pricing->grams_a_joule;
    printf("app,version,joules,low_joules,high_joules,outside_training,device%s\n",
           isnan(grams_a_joule) ? "" : ",co2_grams");
    for (size_t i = 0; i < prediction->dataset.count; i++) {
        struct energy_estimate estimate = estimate_row(prediction, i);
        table_write_text(stdout, table_text(table, i, app));
        putchar(',');
        table_write_text(stdout, table_text(table, i, version));
        printf(",%.6g,%.6g,%.6g,%s,", estimate.joules, estimate.low_joules, estimate.high_joules,
               is_outside(&estimate) ? "yes" : "no");
        table_write_text(stdout, prediction->pricing->model.device);
        if (!isnan(grams_a_joule))
            printf(",%.6g", estimate.joules * grams_a_joule);
        putchar('\n');
    }
    return STATUS_DONE;
}

int energy_predict_main(int argc, char **argv)
{
    struct pricing pricing = {0};
    bool json = false;
    const struct flag flags[] = {
        PRICING_FLAGS(pricing),
        {"json", NULL, "print a list of objects on one line, not CSV", .is_set = &json},
        {0},
    };
    const struct options options = {
        .command = "eoffload energy predict",
        .operands = "FILE",
        .description = "Estimates each row of a table, in order. The columns are those of train,\n"
                       "less joules.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1,
    };
    int status = options_parse(&options, &argc, argv);
    if (status == OPTIONS_GO_ON)
        status = pricing_load(&pricing, &options);
    if (status != OPTIONS_GO_ON)
        return status;

    struct table *table = tables_read(argv[0]);
    if (!table)
        return STATUS_FAILED;
    struct prediction prediction = {.pricing = &pricing};
    status = load_rows(&prediction, table);
    if (status == OPTIONS_GO_ON)
        status = json ? print_json(&prediction, table) : print_table(&prediction, table);
    energy_dataset_clear(&prediction.dataset);
    table_free(table);
    return status;
}
