#include "cli/command.h"
#include "cli/energy/energy.h"
#include "cli/energy/measure.h"
#include "cli/energy/verdict.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/numeral.h"
#include "common/progress.h"
#include "common/text.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define USUAL_REPEATS 10
#define USUAL_MOST_REPEATS 200
#define USUAL_MOST_SECONDS 300
#define USUAL_LIMIT 0.05
#define NOT_GIVEN UINT64_MAX

/* With this many times a file's runs, nearly all the noise that is left is the file's. */
#define MOST_TIMES_THE_SAVED 4

enum {
    STATUS_ROSE = STATUS_FAILED,
    STATUS_CANNOT_TELL = 3,
    STATUS_COULD_NOT_RUN = 4
};

/* Where one side's runs come from: a file, or a command. */
struct side_source {
    const char *path;
    char *const *argv;
    const char *label;
    char *shell[4];
};

struct job {
    struct pricing pricing;
    struct measure_plan plan;
    struct energy_question question;
    uint64_t repeats, warm_ups, most_repeats;
    double most_seconds;
    struct side_source sources[ENERGY_SIDES];

    uint64_t rounds; /* so far, warm-ups included */
    struct energy_runs runs[ENERGY_SIDES];
    struct energy_comparison comparison;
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

static int find_sources(const struct options *options, int argc, char **argv,
                        struct side_source sources[ENERGY_SIDES])
{
    for (int i = 1; i < argc - 1; i++) {
        if (strcmp(argv[i], "--") == 0) {
            argv[i] = NULL;
            sources[ENERGY_BEFORE] = (struct side_source){.argv = argv, .label = argv[0]};
            sources[ENERGY_AFTER] =
                (struct side_source){.argv = argv + i + 1, .label = argv[i + 1]};
            return OPTIONS_GO_ON;
        }
    }
    if (argc != ENERGY_SIDES)
        return options_wrong_call(options, "expected two operands; put each command in quotes");
    for (int side = 0; side < ENERGY_SIDES; side++) {
        /* An unset variable in a script must not pass as a great saving. */
        if (!argv[side][strspn(argv[side], " \t\n")])
            return options_wrong_call(options, "the %s operand is empty",
                                      side == ENERGY_BEFORE ? "first" : "second");
        sources[side] =
            (struct side_source){.label = argv[side], .shell = {"/bin/sh", "-c", argv[side]}};
        if (names_saved_runs(argv[side]))
            sources[side].path = argv[side];
        else
            sources[side].argv = sources[side].shell;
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
        numeral_parse_flag(text_trim(number), limit) < 0 || *limit < 0)
        return options_wrong_call(options, "--fail-above \"%s\" is not a percentage such as 5%%",
                                  text);
    *limit /= 100;
    return OPTIONS_GO_ON;
}

static int check_counts(struct job *job, const struct options *options)
{
    if (job->most_repeats == NOT_GIVEN)
        job->most_repeats = job->repeats == NOT_GIVEN ? USUAL_MOST_REPEATS : job->repeats;
    if (job->repeats == NOT_GIVEN)
        job->repeats = MIN(USUAL_REPEATS, job->most_repeats);
    if (job->repeats < 1 || MAX(job->most_repeats, job->warm_ups) > MEASURE_MOST_REPEATS)
        return options_wrong_call(
            options, "--repeat and --max-repeat go from 1, and --warm-up from 0, to %d",
            MEASURE_MOST_REPEATS);
    if (job->most_repeats < job->repeats || job->most_seconds < 0)
        return options_wrong_call(
            options, "--max-repeat may not be below --repeat, nor --max-seconds below 0");
    return OPTIONS_GO_ON;
}

static int read_runs(const char *path, struct energy_runs *runs)
{
    AUTO_FREE char *text = NULL;
    struct error error;
    if (file_read_text(path, ENERGY_RECORDS_MOST_BYTES, &text, &error) < 0 ||
        energy_records_parse(path, text, runs, &error) < 0)
        return command_fail("%s", error.message);
    return OPTIONS_GO_ON;
}

static struct energy_origin origin_here(const struct job *job, enum counter_method method)
{
    struct energy_origin origin = {0};
    if (method != COUNTER_AUTO)
        snprintf(origin.counter, sizeof origin.counter, "%s", counter_method_names[method]);
    memcpy(origin.machine, job->pricing.machine, sizeof origin.machine);
    return origin;
}

/* A command is counted as the saved runs were, and is not run at all if that cannot help. */
static int match_saved_runs(struct job *job, const struct energy_runs *saved)
{
    int method = text_find_name(counter_method_names, saved->origin.counter);
    if (job->plan.method == COUNTER_AUTO && (method == COUNTER_EBPF || method == COUNTER_PTRACE))
        job->plan.method = (enum counter_method)method;
    job->most_repeats = MIN(job->most_repeats, MOST_TIMES_THE_SAVED * (uint64_t)saved->count);
    struct energy_origin here = origin_here(job, job->plan.method);
    struct error error;
    if (energy_origin_check(&saved->origin, &here, &error) < 0)
        return command_fail("%s", error.message);
    return OPTIONS_GO_ON;
}

static int add_run(struct job *job, size_t side)
{
    const struct side_source *source = &job->sources[side];
    struct measurement measurement;
    int status = measure_command(&job->plan, source->argv, &measurement);
    if (status == STATUS_FAILED)
        return status;
    if (status == OPTIONS_GO_ON)
        energy_tally_clear(&measurement.tally);
    if (status != OPTIONS_GO_ON || measurement.exit_status != 0)
        return command_fail("\"%s\" ended with status %d, so there is nothing to compare",
                            source->label, measurement.exit_status);
    struct energy_origin origin = origin_here(job, measurement.method);
    struct error error;
    if (job->rounds >= job->warm_ups &&
        energy_runs_add(&job->runs[side], &measurement.sample, &origin, &error) < 0)
        return command_fail("%s", error.message);
    return OPTIONS_GO_ON;
}

/* The commands take turns as ABBA, so that a machine that drifts favours neither. */
static int run_rounds(struct job *job, uint64_t rounds, uint64_t deadline_ns)
{
    PROGRESS_STEPS((size_t)(ENERGY_SIDES * rounds));
    for (; rounds > 0 && clock_now_ns() < deadline_ns; rounds--, job->rounds++) {
        for (size_t turn = 0; turn < ENERGY_SIDES; turn++) {
            size_t side = (size_t)((turn + job->rounds) % ENERGY_SIDES);
            if (job->sources[side].argv && add_run(job, side) != OPTIONS_GO_ON)
                return STATUS_FAILED;
            progress_step();
        }
    }
    return OPTIONS_GO_ON;
}

static int judge(struct job *job)
{
    struct error error;
    if (energy_compare(&job->question, job->runs, &job->comparison, &error) < 0)
        return command_fail("%s", error.message);
    return OPTIONS_GO_ON;
}

/* Takes half as many runs again for as long as they could change the verdict. */
static int run_until_settled(struct job *job)
{
    progress_start("Running both sides");
    int status = run_rounds(job, job->warm_ups + job->repeats, UINT64_MAX);
    uint64_t deadline_ns = clock_now_ns() + (uint64_t)(fmin(job->most_seconds, 1e9) * NS_PER_S);
    while (status == OPTIONS_GO_ON && (status = judge(job)) == OPTIONS_GO_ON) {
        uint64_t done = job->rounds - job->warm_ups;
        if (job->comparison.is_settled || done >= job->most_repeats ||
            clock_now_ns() >= deadline_ns)
            break;
        progress_start("Too noisy after %zu runs; taking more", (size_t)done);
        status = run_rounds(job, MIN((done + 1) / 2, job->most_repeats - done), deadline_ns);
    }
    progress_stop();
    return status;
}

static int compare(struct job *job)
{
    int files = 0, saved = 0;
    for (int side = 0; side < ENERGY_SIDES; side++) {
        if (!job->sources[side].path)
            continue;
        if (read_runs(job->sources[side].path, &job->runs[side]) != OPTIONS_GO_ON)
            return STATUS_FAILED;
        files++;
        saved = side;
    }
    job->question.model = &job->pricing.model;
    job->question.idle_watts = job->pricing.idle_watts;
    job->question.is_paired = files == 0;
    if (files == ENERGY_SIDES)
        return judge(job);
    int status = files > 0 ? match_saved_runs(job, &job->runs[saved]) : OPTIONS_GO_ON;
    return status == OPTIONS_GO_ON ? run_until_settled(job) : status;
}

static int conclude(const struct job *job, enum verdict_form form, bool is_gate)
{
    const struct energy_comparison *comparison = &job->comparison;
    const struct verdict_view view = {form,       &job->pricing,       job->runs,
                                      comparison, job->question.limit, is_gate};
    if (verdict_show(&view) != STATUS_DONE)
        return STATUS_COULD_NOT_RUN;
    if (fflush(stdout) != 0) {
        command_fail("cannot write to standard output: %m");
        return STATUS_COULD_NOT_RUN;
    }
    if (!is_gate || comparison->verdict == ENERGY_PASSED)
        return STATUS_DONE;
    if (comparison->verdict == ENERGY_ROSE) {
        command_fail("energy rose by %.1f%%, which is above the limit of %g%%",
                     100 * comparison->change.share, 100 * view.limit);
        return STATUS_ROSE;
    }
    command_fail("cannot tell whether energy rose by more than %g%%: the runs are too noisy",
                 100 * view.limit);
    return STATUS_CANNOT_TELL;
}

int energy_compare_main(int argc, char **argv)
{
    struct job job = {.plan.is_silenced = true,
                      .question.limit = USUAL_LIMIT,
                      .repeats = NOT_GIVEN,
                      .warm_ups = 1,
                      .most_repeats = NOT_GIVEN,
                      .most_seconds = USUAL_MOST_SECONDS};
    const char *limit_flag = NULL;
    bool json = false, markdown = false;
    const struct flag flags[] = {
        {"fail-above", "PERCENT", "exit with 1 if energy clearly rose, and by more than this",
         .text = &limit_flag},
        {"repeat", "N", "runs of each command (default 10, and more if too noisy)",
         .count = &job.repeats, .letter = 'n'},
        {"max-repeat", "N", "the most runs, where more are needed (default 200, or --repeat)",
         .count = &job.most_repeats},
        {"max-seconds", "S", "the most time for those further runs (default 300)",
         .number = &job.most_seconds},
        {"warm-up", "N", "runs at the start, which do not count (default 1)",
         .count = &job.warm_ups},
        PRICING_FLAGS(job.pricing),
        MEASURE_FLAGS(job.plan),
        {"json", NULL, "print one line of JSON", .is_set = &json},
        {"markdown", NULL, "print a summary for a pull request", .is_set = &markdown},
        {0},
    };
    const struct options options = {
        .command = "eoffload energy compare",
        .operands = "BEFORE AFTER",
        .description =
            "Gives the change in energy, its confidence interval and its causes. Each side is\n"
            "a file from run -o, or a shell command in quotes, whose output is dropped.\n"
            "Without a shell: compare -- COMMAND [ARGUMENT...] -- COMMAND [ARGUMENT...]\n"
            "It exits with 4 if it could not run. With --fail-above, it exits with 1 if\n"
            "energy rose, and with 3 if it cannot tell.",
        .flags = flags,
        .least_operands = 2,
        .most_operands = -1,
    };
    int status = options_parse(&options, &argc, argv);
    if (status == OPTIONS_GO_ON && json && markdown)
        status = options_wrong_call(&options, "give --json or --markdown, not both");
    if (status == OPTIONS_GO_ON)
        status = check_counts(&job, &options);
    if (status == OPTIONS_GO_ON)
        status = parse_limit(&options, limit_flag, &job.question.limit);
    if (status == OPTIONS_GO_ON)
        status = find_sources(&options, argc, argv, job.sources);
    if (status == OPTIONS_GO_ON)
        status = measure_parse_method(&job.plan, &options);
    if (status == OPTIONS_GO_ON)
        status = pricing_load(&job.pricing, &options);
    if (status == OPTIONS_GO_ON)
        status = compare(&job);

    enum verdict_form form = json       ? VERDICT_AS_JSON
                             : markdown ? VERDICT_AS_MARKDOWN
                                        : VERDICT_AS_TEXT;
    if (status == OPTIONS_GO_ON) {
        status = conclude(&job, form, limit_flag);
    } else if (status == STATUS_FAILED) {
        verdict_show_failure(form, command_last_failure());
        status = STATUS_COULD_NOT_RUN;
    }
    for (int side = 0; side < ENERGY_SIDES; side++)
        energy_runs_clear(&job.runs[side]);
    return status;
}
