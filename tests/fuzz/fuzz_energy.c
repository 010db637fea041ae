/* Every reader of users' files in `eoffload energy`, and what is then done with what they read. */
#include "common/text.h"
#include "predictor/energy/model_file.h"
#include "predictor/energy/record.h"
#include "predictor/energy/strace.h"
#include "predictor/energy/training.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

#define CHOICE_BYTES 4
#define MOST_ROWS_TO_TRAIN 8

/* Valid files, which an input may edit: random bytes seldom get past a header. */
static const char *const samples[] = {
    "",
    "Title\napp;joules;duration_s;read;mmap2;cpu_jiffy_user;cpu_jiffy_kernel;cntx\n"
    "a;70,5;60;1.200;3;500;9;40000\na;81;65;0;7;900;11;52000\nb;40;41;15;2;30;5;9000\n"
    "c;99;90;8;0;700;80;61000\n\"d\";12;10;4;1;60;7;3000\nd;13;10;9;1;65;7;3100\n",
    "% time seconds usecs/call calls errors syscall\n--- --- --- --- --- ---\n"
    "90.0 0.1 4 25 1 read\n10.0 0.0 1 7 futex\n--- --- --- --- --- ---\n100.0 0.1 32 1 total\n",
    "{\"format\":\"eoffload-energy-model\",\"version\":1,\"device\":\"d\",\"credit\":\"\","
    "\"method\":\"svr\",\"rows\":9,\"apps\":2,\"fits\":[{\"idle_watts\":2,\"intercept_joules\":1,"
    "\"base_joules\":0,\"resting_switch_rate\":0,\"shortest_s\":1,\"longest_s\":9,\"penalty\":1,"
    "\"mean_error\":0.1,\"error_below\":0.1,\"error_above\":0.2,\"terms\":{\"read\":"
    "{\"joules\":0.01,\"knee_rate\":10,\"highest_rate\":80}}}]}",
    "{\"format\":\"eoffload-energy-run\",\"version\":1,\"duration_s\":1.5,\"cpu_seconds\":1,"
    "\"syscalls\":{\"read\":50}}\n",
};

static void price(const struct energy_model *model, const struct energy_sample *sample)
{
    for (size_t i = 0; i < model->fit_count; i++)
        REQUIRE(isfinite(energy_fit_estimate(&model->fits[i], sample, NAN).high_joules));
}

static void train(const struct energy_dataset *dataset, uint64_t usage, size_t choice)
{
    struct energy_recipe recipe = energy_recipe_default();
    recipe.features &= ENERGY_GROUPS | usage;
    recipe.method = (enum energy_method)(choice % (ENERGY_SVR + 1));
    recipe.penalty = 1e-3;
    struct energy_selection all;
    struct energy_model model;
    REQUIRE(energy_selection_all(dataset, &all) == 0);
    if (energy_train_model(&all, &recipe, &model) == 0)
        price(&model, &dataset->rows[0].sample);
    free(all.rows);
}

static void read_table(const char *data, size_t size)
{
    struct table *table;
    struct error error;
    if (table_parse("table", data, size, energy_table_columns, &table, &error) < 0)
        return;
    char names[16];
    energy_table_unknown_columns(table, names, sizeof names);
    struct energy_dataset dataset = {0};
    uint64_t usage = energy_table_usage(table);
    if (energy_dataset_add_table(&dataset, table, usage, true, &error) == 0 &&
        dataset.count <= MOST_ROWS_TO_TRAIN)
        train(&dataset, usage, size);
    energy_dataset_clear(&dataset);
    table_free(table);
}

static void read_model(const char *text)
{
    struct energy_model model, copy;
    struct error error;
    if (energy_model_parse("model", text, &model, &error) < 0)
        return;
    struct energy_sample sample = {.seconds = ENERGY_LEAST};
    for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++)
        sample.amounts[feature] = ENERGY_MOST;
    price(&model, &sample);
    AUTO_FREE char *written = energy_model_format(&model);
    REQUIRE(written && energy_model_parse("copy", written, &copy, &error) == 0);
}

static void read_runs(const char *text)
{
    struct energy_runs runs = {0};
    struct error error;
    REQUIRE(energy_records_parse("runs", text, &runs, &error) < 0 || runs.count > 0);
    energy_runs_clear(&runs);
}

static void read_summary(char *text)
{
    struct energy_tally tally = {0};
    struct energy_sample sample = {0};
    struct error doubt, error;
    energy_strace_parse("summary", text, &tally, &doubt, &error);
    energy_tally_group(&tally, &sample);
    REQUIRE(energy_sample_calls(&sample) == (double)tally.total);
    energy_tally_clear(&tally);
}

/* The first bytes pick a sample, a place in it, and how much to cut out there; the rest goes in. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < CHOICE_BYTES)
        return 0;
    const char *sample = samples[data[0] % ARRAY_SIZE(samples)];
    size_t place = (data[1] * 256U + data[2]) % (strlen(sample) + 1);
    const char *rest = sample + place + MIN(data[3], strlen(sample + place));
    size_t inserted = size - CHOICE_BYTES, length = place + inserted + strlen(rest);
    AUTO_FREE char *text = malloc(length + 1);
    REQUIRE(text);
    stpcpy(mempcpy(mempcpy(text, sample, place), data + CHOICE_BYTES, inserted), rest);

    read_table(text, length);
    if (text_accept_file(text, &length) == 0) {
        read_model(text);
        read_runs(text);
        read_summary(text);
    }
    return 0;
}
