#include "cli/energy/verdict.h"

#include "cli/command.h"
#include "cli/energy/report.h"
#include "common/json.h"

#include <math.h>
#include <string.h>

#define MOST_CAUSES_SHOWN 8

static const char *const side_names[ENERGY_SIDES] = {"Before", "After"};

static void add_doubt(json_t *doubts, const char *doubt)
{
    json_array_append_new(doubts, json_string(doubt));
}

static json_t *list_doubts(const struct verdict_view *view)
{
    const struct energy_comparison *comparison = view->comparison;
    const struct energy_runs *before = &view->runs[ENERGY_BEFORE],
                             *after = &view->runs[ENERGY_AFTER];
    json_t *doubts = report_doubts(&comparison->doubts, NULL);
    if (isnan(comparison->change.low))
        add_doubt(doubts,
                  "a confidence interval needs two or more runs, so the change alone decides");
    else if (before->count < 2 || after->count < 2)
        add_doubt(doubts, "the side with one run is taken to be as noisy as the other; two or more "
                          "runs would show");
    if (comparison->verdict == ENERGY_CANNOT_TELL)
        add_doubt(doubts,
                  "whether the change is above the limit is within the noise; use more runs");
    if (before->queueing_is_included || after->queueing_is_included)
        add_doubt(doubts, "some saved runs do not tell sleeping from waiting for a CPU, so a busy "
                          "machine makes them look dearer; save them again");
    else if (before->queueing_is_guessed || after->queueing_is_guessed)
        add_doubt(doubts, "some saved runs do not say how long they waited for a CPU; they made no "
                          "call that sleeps, so all their time off a CPU is left out");
    return doubts;
}

static json_t *side_json(const struct verdict_view *view, int index)
{
    const struct energy_side *side = &view->comparison->sides[index];
    json_t *object = json_pack("{s:f, s:f, s:i}", "calls", side->calls, "duration_s",
                               side->amounts[ENERGY_PART_IDLE], "runs", (int)side->joules.count);
    report_set_joules(object, view->pricing, side->joules.mean, side->parts[ENERGY_PART_IDLE]);
    return object;
}

static int print_json(const struct verdict_view *view, json_t *doubts)
{
    static const char *const verdicts[] = {
        [ENERGY_PASSED] = "passed", [ENERGY_ROSE] = "rose", [ENERGY_CANNOT_TELL] = "cannot_tell"};
    const struct energy_comparison *comparison = view->comparison;
    json_t *causes = json_array();
    for (int i = 0; i < comparison->cause_count; i++) {
        int part = comparison->causes[i];
        json_array_append_new(causes,
                              json_pack("{s:s, s:f, s:f, s:f}", "name", energy_part_name(part),
                                        "joules", comparison->part_changes[part], "before",
                                        comparison->sides[ENERGY_BEFORE].amounts[part], "after",
                                        comparison->sides[ENERGY_AFTER].amounts[part]));
    }
    const struct change *change = &comparison->change;
    return command_print_json(
        stdout, json_pack("{s:s, s:o, s:o, s:f, s:o?, s:o?, s:o, s:b, s:s, s:O}", "verdict",
                          verdicts[comparison->verdict], "before", side_json(view, ENERGY_BEFORE),
                          "after", side_json(view, ENERGY_AFTER), "change_percent",
                          100 * change->share, "low_percent", json_real(100 * change->low),
                          "high_percent", json_real(100 * change->high), "causes", causes, "failed",
                          view->is_gate && comparison->verdict == ENERGY_ROSE, "device",
                          view->pricing->model.device, "warnings", doubts));
}

static void print_verdict(const struct verdict_view *view)
{
    static const char *const words[] = {[ENERGY_PASSED] = "no rise of more than",
                                        [ENERGY_ROSE] = "rose by more than",
                                        [ENERGY_CANNOT_TELL] =
                                            "cannot tell whether it rose by more than"};
    printf("%s %g%%\n", words[view->comparison->verdict], 100 * view->limit);
}

static void print_change(const struct change *change)
{
    printf("%+.1f%%", 100 * change->share);
    if (!isnan(change->low))
        printf(" (95%% confidence interval %+.1f%% to %+.1f%%)", 100 * change->low,
               100 * change->high);
}

static void print_amounts(const struct energy_comparison *comparison, int part, const char *between)
{
    bool is_time = part == ENERGY_PART_IDLE || part == ENERGY_CPU_SECONDS;
    const char *unit = is_time ? " s" : part < ENERGY_GROUP_COUNT ? " calls" : "";
    int decimals = is_time ? 4 : 0;
    printf("%.*f%s%.*f%s", decimals, comparison->sides[ENERGY_BEFORE].amounts[part], between,
           decimals, comparison->sides[ENERGY_AFTER].amounts[part], unit);
}

static void print_text(const struct verdict_view *view, const json_t *doubts)
{
    const struct energy_comparison *comparison = view->comparison;
    printf("Estimated on %s\n", view->pricing->model.device);
    for (int index = 0; index < ENERGY_SIDES; index++) {
        const struct energy_side *side = &comparison->sides[index];
        printf("%s:%*s %.4g J, of which %.4g J idle", side_names[index], index, "",
               side->joules.mean, side->parts[ENERGY_PART_IDLE]);
        if (!isnan(view->pricing->grams_a_joule))
            printf(", %.3g g of CO2", side->joules.mean * view->pricing->grams_a_joule);
        printf(", from %zu %s\n", side->joules.count, side->joules.count == 1 ? "run" : "runs");
    }
    fputs("Change: ", stdout);
    print_change(&comparison->change);
    putchar('\n');
    for (int i = 0; i < MIN(comparison->cause_count, MOST_CAUSES_SHOWN); i++) {
        int part = comparison->causes[i];
        printf("  %-17s %+10.3g J   ", energy_part_name(part), comparison->part_changes[part]);
        print_amounts(comparison, part, " -> ");
        putchar('\n');
    }
    fputs("Verdict: ", stdout);
    print_verdict(view);
    report_print_doubts(stdout, doubts);
}

/* Whatever could start markup, a link or a new line stays text. */
static void print_as_markdown(const char *text)
{
    for (; *text; text++) {
        if (strchr("\\`*_[]<>|#&~!@$", *text))
            putchar('\\');
        putchar((unsigned char)*text < ' ' ? ' ' : *text);
    }
}

static void print_markdown(const struct verdict_view *view, const json_t *doubts)
{
    const struct energy_comparison *comparison = view->comparison;
    bool has_grams = !isnan(view->pricing->grams_a_joule);
    fputs("### Energy: ", stdout);
    print_verdict(view);
    fputs("\nChange: ", stdout);
    print_change(&comparison->change);
    printf("\n\n| | energy | program | idle | duration | runs |%s\n|---|--:|--:|--:|--:|--:|%s\n",
           has_grams ? " CO2 |" : "", has_grams ? "--:|" : "");
    for (int index = 0; index < ENERGY_SIDES; index++) {
        const struct energy_side *side = &comparison->sides[index];
        double joules = side->joules.mean, idle = side->parts[ENERGY_PART_IDLE];
        printf("| %s | %.4g J | %.4g J | %.4g J | %.4g s | %zu |", side_names[index], joules,
               joules - idle, idle, side->amounts[ENERGY_PART_IDLE], side->joules.count);
        if (has_grams)
            printf(" %.3g g |", joules * view->pricing->grams_a_joule);
        putchar('\n');
    }
    if (comparison->cause_count > 0)
        puts("\n| cause | change | before and after |\n|---|--:|--:|");
    for (int i = 0; i < MIN(comparison->cause_count, MOST_CAUSES_SHOWN); i++) {
        int part = comparison->causes[i];
        printf("| `%s` | %+.3g J | ", energy_part_name(part), comparison->part_changes[part]);
        print_amounts(comparison, part, " to ");
        puts(" |");
    }
    for (size_t i = 0; i < json_array_size(doubts); i++) {
        fputs("\n> Warning: ", stdout);
        print_as_markdown(json_string_value(json_array_get(doubts, i)));
        puts(".");
    }
    fputs("\nEstimated, not measured, on ", stdout);
    print_as_markdown(view->pricing->model.device);
    puts(".");
}

int verdict_show(const struct verdict_view *view)
{
    json_auto_t *doubts = list_doubts(view);
    if (view->form == VERDICT_AS_JSON)
        return print_json(view, doubts);
    if (view->form == VERDICT_AS_MARKDOWN)
        print_markdown(view, doubts);
    else
        print_text(view, doubts);
    return STATUS_DONE;
}

void verdict_show_failure(enum verdict_form form, const char *reason)
{
    if (form == VERDICT_AS_JSON) {
        command_print_json(stdout, json_pack("{s:s, s:o}", "verdict", "could_not_run", "error",
                                             json_text(reason)));
    } else if (form == VERDICT_AS_MARKDOWN) {
        fputs("### Energy: could not run\n\nReason: ", stdout);
        print_as_markdown(reason);
        puts(".");
    }
}
