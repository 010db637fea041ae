#include "cli/command.h"
#include "cli/energy/comparison.h"
#include "cli/energy/energy.h"
#include "cli/energy/measure.h"
#include "common/file.h"
#include "common/progress.h"
#include "common/text.h"
#include "predictor/energy/record.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

/* Where one side's runs come from: a file, or a command. */
struct origin {
    const char *path;
    char *const *argv;
    const char *label;
    char *shell[4];
};

static bool names_saved_runs(const char *operand)
{
    const char *suffix = strrchr(operand, '.');
    bool has_suffix =
        suffix && (text_same_name(suffix, ".json") || text_same_name(suffix, ".jsonl"));
    struct stat status;
    if (stat(operand, &status) < 0)
        return has_suffix && !strchr(operand, ' ');
    return !S_ISDIR(status.st_mode) && (has_suffix || access(operand, X_OK) < 0);
}

static int find_origins(const struct options *options, int argc, char **argv,
                        struct origin origins[SIDES])
{
    for (int i = 1; i < argc - 1; i++) {
        if (strcmp(argv[i], "--") == 0) {
            argv[i] = NULL;
            origins[BEFORE] = (struct origin){.argv = argv, .label = argv[0]};
            origins[AFTER] = (struct origin){.argv = argv + i + 1, .label = argv[i + 1]};
            return OPTIONS_GO_ON;
        }
    }
    if (argc != SIDES)
        return options_wrong_call(options, "expected two operands; put each command in quotes");
    for (int side = 0; side < SIDES; side++) {
        origins[side] =
            (struct origin){.label = argv[side], .shell = {"/bin/sh", "-c", argv[side]}};
        if (names_saved_runs(argv[side]))
            origins[side].path = argv[side];
        else
            origins[side].argv = origins[side].shell;
    }
    return OPTIONS_GO_ON;
}

static int parse_limit(const struct options *options, const char *text, double *limit)
{
    if (!text)
        return OPTIONS_GO_ON;
    size_t length = strcspn(text, "%");
    AUTO_FREE char *number = strndup(text, length);
    if (!number || (text[length] && text[length + 1]) ||
        text_parse_double(text_trim(number), limit) < 0 || *limit < 0)
        return options_wrong_call(options, "--fail-above \"%s\" is not a percentage such as 5%%",
                                  text);
    *limit /= 100;
    return OPTIONS_GO_ON;
}

static int read_runs(const char *path, struct energy_dataset *runs)
{
    AUTO_FREE char *text = NULL;
    struct error error;
    if (file_read_text(path, ENERGY_RECORDS_MOST_BYTES, &text, &error) < 0 ||
        energy_records_parse(path, text, runs, &error) < 0)
        return command_fail("%s", error.message);
    return OPTIONS_GO_ON;
}

/* `runs` is NULL for a warm-up. */
static int add_run(const struct measure_plan *plan, const struct origin *origin,
                   struct energy_dataset *runs)
{
    struct measurement measurement;
    if (measure_command(plan, origin->argv, &measurement) != OPTIONS_GO_ON)
        return STATUS_FAILED;
    energy_tally_clear(&measurement.tally);
    if (measurement.exit_status != 0)
        return command_fail("\"%s\" ended with status %d, so there is nothing to compare",
                            origin->label, measurement.exit_status);
    struct energy_row row = {.sample = measurement.sample, .joules = NAN, .idle_watts = NAN};
    if (runs && energy_dataset_add_row(runs, row, origin->label) < 0)
        return command_fail("out of memory");
    return OPTIONS_GO_ON;
}

/* The commands take turns as ABBA, so that a machine that drifts favours neither. */
static int gather(const struct measure_plan *plan, const struct origin origins[SIDES],
                  uint64_t warm_ups, uint64_t repeats, struct energy_dataset runs[SIDES])
{
    int status = OPTIONS_GO_ON;
    for (int side = 0; side < SIDES && status == OPTIONS_GO_ON; side++) {
        if (origins[side].path)
            status = read_runs(origins[side].path, &runs[side]);
    }
    PROGRESS_STEPS((size_t)(SIDES * (warm_ups + repeats)));
    progress_start("Running both sides");
    for (uint64_t turn = 0; turn < SIDES * (warm_ups + repeats) && status == OPTIONS_GO_ON;
         turn++) {
        uint64_t round = turn / SIDES, side = (turn + round) % SIDES;
        if (origins[side].argv)
            status = add_run(plan, &origins[side], round < warm_ups ? NULL : &runs[side]);
        progress_step();
    }
    progress_stop();
    return status;
}

int energy_compare_main(int argc, char **argv)
{
    struct pricing pricing = {0};
    struct measure_plan plan = {.is_silenced = true};
    uint64_t repeats = 10, warm_ups = 1;
    const char *limit_flag = NULL;
    bool json = false;
    const struct flag flags[] = {
        {"fail-above", "PERCENT", "exit with 1 if energy clearly rose, and by more than this",
         .text = &limit_flag},
        {"repeat", "N", "runs of each command (default 10)", .count = &repeats, .letter = 'n'},
        {"warm-up", "N", "runs before those, which do not count (default 1)", .count = &warm_ups},
        PRICING_FLAGS(pricing),
        MEASURE_FLAGS(plan),
        {"json", NULL, "print one line of JSON", .is_set = &json},
        {0},
    };
    const struct options options = {
        .command = "eoffload energy compare",
        .operands = "BEFORE AFTER",
        .description =
            "Gives the change in energy, its confidence interval and its causes. Each side is\n"
            "a file from run -o, or a shell command in quotes, whose output is dropped.\n"
            "Without a shell: compare -- COMMAND [ARGUMENT...] -- COMMAND [ARGUMENT...]",
        .flags = flags,
        .least_operands = 2,
        .most_operands = -1,
    };
    struct origin origins[SIDES] = {0};
    double limit = NAN;
    int status = options_parse(&options, &argc, argv);
    if (status == OPTIONS_GO_ON && (repeats < 1 || MAX(repeats, warm_ups) > MEASURE_MOST_REPEATS))
        status = options_wrong_call(&options, "--repeat goes from 1, and --warm-up from 0, to %d",
                                    MEASURE_MOST_REPEATS);
    if (status == OPTIONS_GO_ON)
        status = parse_limit(&options, limit_flag, &limit);
    if (status == OPTIONS_GO_ON)
        status = find_origins(&options, argc, argv, origins);
    if (status == OPTIONS_GO_ON)
        status = measure_parse_method(&plan, &options);
    if (status == OPTIONS_GO_ON)
        status = pricing_load(&pricing, &options);
    if (status != OPTIONS_GO_ON)
        return status;

    struct energy_dataset runs[SIDES] = {0};
    status = gather(&plan, origins, warm_ups, repeats, runs);
    if (status == OPTIONS_GO_ON)
        status = comparison_show(&pricing, runs, limit, json);
    for (int side = 0; side < SIDES; side++)
        energy_dataset_clear(&runs[side]);
    return status;
}
