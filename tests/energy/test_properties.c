/* Seeded random cases for the readers and the statistics. */
#include "common/random.h"
#include "predictor/energy/comparison.h"
#include "predictor/energy/dataset.h"
#include "predictor/energy/machine_model.h"
#include "predictor/energy/model_file.h"
#include "predictor/energy/regression.h"
#include "predictor/energy/statistics.h"
#include "predictor/energy/strace.h"
#include "tests/unit.h"

#include <inttypes.h>
#include <math.h>

#define ROUNDS 300

static const char *const calls[] = {"read", "writev", "mmap2", "_llseek", "futex", "fstat64"};
static const char *const line_ends[] = {"\n", "\r\n", "\r"};

#define PICK(seed, items) (items)[random_below(seed, ARRAY_SIZE(items))]

static void shuffle(uint64_t *seed, size_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = (size_t)random_below(seed, i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}

/* Writes the cells that strace's -U chose: the first `shown` of them, in this order. */
static void write_summary_line(FILE *stream, const char *const *cells, const size_t *order,
                               size_t shown, const char *line_end)
{
    for (size_t i = 0; i < 6; i++) {
        if (order[i] < shown)
            fprintf(stream, "%12s ", cells[order[i]]);
    }
    fputs(line_end, stream);
}

TEST(a_summary_reads_the_same_in_any_column_order)
{
    static const char *const titles[] = {"calls",  "syscall", "errors",
                                         "% time", "seconds", "longest"};
    static const char *const rule[] = {"---", "---", "---", "---", "---", "---"};
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        size_t order[6] = {0}, shown = 2 + (size_t)random_below(&seed, 5), size;
        shuffle(&seed, order, 6);
        const char *line_end = PICK(&seed, line_ends);
        AUTO_FREE char *text = NULL;
        FILE *stream = open_memstream(&text, &size);
        write_summary_line(stream, titles, order, shown, line_end);
        write_summary_line(stream, rule, order, shown, line_end);
        uint64_t counts[ARRAY_SIZE(calls)];
        for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
            char count[24];
            counts[i] = random_next(&seed) >> (20 + random_below(&seed, 44));
            snprintf(count, sizeof count, "%" PRIu64, counts[i]);
            const char *cells[] = {count, calls[i], random_below(&seed, 2) ? "7" : "",
                                   "1,5", "0.2",    "3"};
            write_summary_line(stream, cells, order, shown, line_end);
        }
        fclose(stream);

        struct energy_tally tally = {0};
        struct error doubt, error;
        if (energy_strace_parse("s", text, &tally, &doubt, &error) < 0)
            fail_msg("round %" PRIu64 ": %s", round, error.message);
        assert_int_equal(tally.count, ARRAY_SIZE(calls));
        for (size_t i = 0; i < tally.count; i++) {
            assert_string_equal(tally.calls[i].name, calls[i]);
            assert_int_equal(tally.calls[i].count, counts[i]);
        }
        energy_tally_clear(&tally);
    }
}

TEST(a_table_reads_the_same_in_any_dialect)
{
    static const char *const dialects[] = {",.", ";,", ";.", "\t,", "\t.", "|."};
    static const char *const starts[] = {"", "\xef\xbb\xbf", "Runs; all of them\n\n", "\n# x\n"};
    static const char *const names[] = {"Duration_S", "JOULES", "read", "readv"};
    for (uint64_t round = 0, seed = 2; round < ROUNDS; round++) {
        const char *dialect = PICK(&seed, dialects), *line_end = PICK(&seed, line_ends);
        size_t order[4] = {0}, size;
        shuffle(&seed, order, 4);
        AUTO_FREE char *text = NULL;
        FILE *stream = open_memstream(&text, &size);
        fputs(PICK(&seed, starts), stream);
        for (size_t i = 0; i < 4; i++)
            fprintf(stream, "%s%c", names[order[i]], dialect[0]);
        unsigned quarters[3][4];
        for (size_t cell = 0; cell < 12; cell++) {
            unsigned value = 1 + (unsigned)random_below(&seed, 1000000);
            quarters[cell / 4][order[cell % 4]] = value;
            fprintf(stream, "%s%u%c%02u%c", cell % 4 ? "" : line_end, value / 4, dialect[1],
                    value % 4 * 25, dialect[0]);
        }
        fclose(stream);

        struct table *table;
        struct energy_dataset dataset = {0};
        assert_int_equal(table_parse("t", text, size, energy_table_columns, &table, NULL), 0);
        assert_int_equal(energy_dataset_add_table(&dataset, table, 0, true, NULL), 0);
        assert_int_equal(dataset.count, 3);
        for (size_t i = 0; i < 3; i++) {
            const struct energy_row *row = &dataset.rows[i];
            assert_true(4 * row->sample.seconds == quarters[i][0]);
            assert_true(4 * row->joules == quarters[i][1]);
            assert_true(4 * row->sample.amounts[ENERGY_READ] == quarters[i][2] + quarters[i][3]);
        }
        energy_dataset_clear(&dataset);
        table_free(table);
    }
}

static struct energy_sample random_sample(uint64_t *seed)
{
    struct energy_sample sample = {.seconds = 1e-3 + 100 * random_unit(seed),
                                   .usage = ENERGY_USAGE};
    for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++)
        sample.amounts[feature] = pow(10, 7 * random_unit(seed));
    return sample;
}

TEST(a_model_survives_its_file_but_no_cut_file_passes)
{
    for (uint64_t round = 0, seed = 3; round < ROUNDS / 10; round++) {
        struct energy_model model = {.device = "\"a\"\n\xc3\xa9", .fit_count = 1}, copy;
        struct energy_fit *fit = &model.fits[0];
        *fit = (struct energy_fit){.features = random_next(&seed) & (ENERGY_GROUPS | ENERGY_USAGE),
                                   .idle_watts = random_unit(&seed),
                                   .base_joules = 1e-6 * random_unit(&seed)};
        for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++)
            fit->terms[feature] = (struct energy_term){random_unit(&seed), random_unit(&seed), 9};
        AUTO_FREE char *text = energy_model_format(&model);
        assert_int_equal(energy_model_parse("m", text, &copy, NULL), 0);
        assert_string_equal(copy.device, model.device);
        struct energy_sample sample = random_sample(&seed);
        double ratio = energy_fit_estimate(fit, &sample, NAN).joules /
                       energy_fit_estimate(&copy.fits[0], &sample, NAN).joules;
        assert_true(fabs(ratio - 1) < 1e-8);

        text[random_below(&seed, strlen(text) - 1)] = '\0';
        assert_true(energy_model_parse("m", text, &copy, NULL) < 0);
    }
}

TEST(more_of_anything_never_costs_less)
{
    struct energy_model model;
    assert_int_equal(energy_model_load("phone", &model, NULL), 0);
    for (uint64_t round = 0, seed = 4; round < ROUNDS; round++) {
        const struct energy_fit *fit = &model.fits[round % 2];
        struct energy_sample sample = random_sample(&seed), busier = sample, longer = sample;
        busier.amounts[random_below(&seed, ENERGY_FEATURE_COUNT)] *= 1 + random_unit(&seed);
        longer.seconds *= 1 + random_unit(&seed);
        double joules = energy_fit_estimate(fit, &sample, NAN).joules;
        assert_true(energy_fit_estimate(fit, &busier, NAN).joules >= joules);
        assert_true(energy_fit_estimate(fit, &longer, NAN).joules > joules);
    }
}

TEST(a_quantile_splits_the_weight)
{
    for (uint64_t round = 0, seed = 5; round < ROUNDS; round++) {
        struct weighted_value items[20];
        size_t count = 1 + (size_t)random_below(&seed, ARRAY_SIZE(items));
        for (size_t i = 0; i < count; i++)
            items[i] = (struct weighted_value){(double)random_below(&seed, 8), random_unit(&seed)};
        double share = random_unit(&seed), quantile = statistics_quantile(items, count, share);
        double below = 0, up_to = 0, total = 0;
        for (size_t i = 0; i < count; i++) {
            below += items[i].value < quantile ? items[i].weight : 0;
            up_to += items[i].value <= quantile ? items[i].weight : 0;
            total += items[i].weight;
        }
        assert_true(below < share * total && share * total <= up_to);
    }
}

TEST(the_interval_covers_the_true_change_19_times_in_20)
{
    int covered = 0;
    for (uint64_t round = 0, seed = 6; round < 4000; round++) {
        struct moments before = {0}, after = {0};
        for (int i = 0; i < 10; i++) {
            statistics_add(&before, 9 + random_unit(&seed) + random_unit(&seed));
            statistics_add(&after, 10 + 2 * (random_unit(&seed) + random_unit(&seed)));
        }
        struct change change = statistics_change(&before, &after);
        covered += change.low <= 0.2 && change.high >= 0.2;
    }
    assert_in_range(covered, 3750, 3850);
}

TEST(a_recognised_machines_parts_add_up_and_grow_with_work)
{
    const struct platform platform = {.processor = "Intel Xeon Gold 6140",
                                      .vendor = PLATFORM_INTEL,
                                      .chips = 2,
                                      .cores = 36,
                                      .cpus = 72};
    json_auto_t *costs = json_pack("{s:f, s:f}", "get_pid", 2e-7, "minor_faults", 1e-6);
    struct energy_model model;
    energy_machine_model(&platform, costs, &model);
    for (uint64_t round = 0, seed = 7; round < ROUNDS; round++) {
        const struct energy_fit *fit = &model.fits[round % 2];
        struct energy_sample sample = random_sample(&seed);
        sample.amounts[ENERGY_CPU_SECONDS] = 100 * random_unit(&seed) * sample.seconds;
        struct energy_sample busier = sample, longer = sample;
        busier.amounts[round % 2 ? ENERGY_READ : ENERGY_CPU_SECONDS] *= 1.1;
        longer.seconds *= 1.1;
        struct energy_estimate estimate = energy_fit_estimate(fit, &sample, NAN);
        double sum = 0;
        for (int part = 0; part < ENERGY_PART_COUNT; part++)
            sum += estimate.parts[part];
        assert_true(fabs(sum / estimate.joules - 1) < 1e-9);
        assert_true(estimate.low_joules < estimate.joules &&
                    estimate.joules < estimate.high_joules);
        assert_true(energy_fit_estimate(fit, &busier, NAN).joules > estimate.joules);
        assert_true(energy_fit_estimate(fit, &longer, NAN).joules > estimate.joules);
    }
}

/* Each run is off by up to 30%, and each pair by up to half. Runs are added as compare adds them.
 */
static enum energy_verdict play_comparison(uint64_t *seed, double rise)
{
    static const struct energy_model model = {.fits = {{.idle_watts = 1}}, .fit_count = 1};
    static struct energy_sample samples[ENERGY_SIDES][200];
    const struct energy_question question = {&model, NAN, 0.05, true};
    struct energy_runs runs[ENERGY_SIDES] = {{.samples = samples[0]}, {.samples = samples[1]}};
    struct energy_comparison comparison = {0};
    for (size_t count = 0, goal = 10; !comparison.is_settled && count < 200; goal += goal / 2) {
        for (; count < MIN(goal, 200); count++) {
            double load = 0.5 + random_unit(seed);
            for (int side = 0; side < ENERGY_SIDES; side++)
                samples[side][count].seconds =
                    load * (0.7 + 0.6 * random_unit(seed)) * (1 + side * rise);
        }
        runs[0].count = runs[1].count = count;
        assert_int_equal(energy_compare(&question, runs, &comparison, NULL), 0);
    }
    return comparison.verdict;
}

TEST(looking_again_and_again_does_not_make_the_gate_wrong)
{
    int alarms = 0, caught = 0;
    for (uint64_t round = 0, seed = 8; round < ROUNDS; round++) {
        alarms += play_comparison(&seed, 0) != ENERGY_PASSED;
        caught += play_comparison(&seed, 0.1) == ENERGY_ROSE;
    }
    assert_in_range(alarms, 0, ROUNDS / 50);
    assert_in_range(caught, ROUNDS * 95 / 100, ROUNDS);
}

TEST(screening_a_long_table_gives_the_solution_of_all_its_rows)
{
    enum {
        ROWS = 3000
    };
    static double matrix[ROWS][3], targets[ROWS], weights[ROWS];
    struct regression problem = {ROWS, 3, *matrix, targets, weights, {0, 1e-4, 1e-4}};
    for (uint64_t round = 0, seed = 9; round < 4; round++) {
        for (size_t row = 0; row < ROWS; row++) {
            /* The last column is so rare that a sample may miss it. */
            matrix[row][0] = 1;
            matrix[row][1] = random_unit(&seed);
            matrix[row][2] = random_below(&seed, 500) == 0;
            targets[row] = 2 * matrix[row][1] + 5 * matrix[row][2] + random_unit(&seed);
            weights[row] = 2 * random_unit(&seed) / ROWS;
        }
        double epsilon = round % 2 ? 0.2 : 0, screened[3], whole[3];
        assert_int_equal(regression_support_vector(&problem, epsilon, screened), 0);
        assert_int_equal(regression_interior_point(&problem, epsilon, whole), 0);
        for (size_t i = 0; i < 3; i++)
            assert_true(fabs(screened[i] - whole[i]) < 1e-3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_summary_reads_the_same_in_any_column_order),
        cmocka_unit_test(a_table_reads_the_same_in_any_dialect),
        cmocka_unit_test(a_model_survives_its_file_but_no_cut_file_passes),
        cmocka_unit_test(more_of_anything_never_costs_less),
        cmocka_unit_test(a_quantile_splits_the_weight),
        cmocka_unit_test(the_interval_covers_the_true_change_19_times_in_20),
        cmocka_unit_test(a_recognised_machines_parts_add_up_and_grow_with_work),
        cmocka_unit_test(looking_again_and_again_does_not_make_the_gate_wrong),
        cmocka_unit_test(screening_a_long_table_gives_the_solution_of_all_its_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
