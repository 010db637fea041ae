#include "cli/energy/report.h"

#include "predictor/energy/record.h"

#include <inttypes.h>
#include <math.h>

#define SMALLEST_SHOWN_SHARE 0.0005

bool report_prepare(struct report *report, const struct pricing *pricing,
                    const struct energy_sample *sample, const struct energy_tally *tally)
{
    const struct energy_fit *fit = pricing_fit(pricing, sample->usage);
    if (fit)
        *report = (struct report){pricing, sample, tally,
                                  energy_fit_estimate(fit, sample, pricing->idle_watts)};
    return fit;
}

static json_t *unknown_calls(const struct energy_tally *tally)
{
    json_t *calls = json_object();
    for (size_t i = 0; tally && i < tally->count; i++) {
        if (tally->calls[i].group == ENERGY_UNKNOWN)
            json_object_set_new(calls, tally->calls[i].name,
                                json_integer((json_int_t)tally->calls[i].count));
    }
    return calls;
}

/* Makes the sentence "START a, b, c", or adds to it. */
static json_t *add_to_list(json_t *sentence, const char *start, const char *item)
{
    json_t *longer = sentence ? json_sprintf("%s, %s", json_string_value(sentence), item)
                              : json_sprintf("%s %s", start, item);
    json_decref(sentence);
    return longer;
}

json_t *report_doubts(const struct energy_estimate *estimate, const struct energy_tally *tally)
{
    static const char outside_start[] =
        "this lies outside the training data, so the range may not hold:";
    json_t *outside = NULL, *unknown = NULL, *doubts = json_array();
    if (estimate->duration_is_outside)
        outside = add_to_list(outside, outside_start, "duration");
    for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++) {
        if (estimate->above_training & ENERGY_BIT(feature))
            outside = add_to_list(outside, outside_start, energy_part_name(feature));
    }
    for (size_t i = 0; tally && i < tally->count; i++) {
        if (tally->calls[i].group == ENERGY_UNKNOWN)
            unknown = add_to_list(
                unknown, "calls of no known group, counted as \"unknown\":", tally->calls[i].name);
    }
    if (outside)
        json_array_append_new(doubts, outside);
    if (unknown)
        json_array_append_new(doubts, unknown);
    if (estimate->lacks_computing)
        json_array_append_new(doubts,
                              json_string("without CPU time, only the calls are priced and not the "
                                          "program's own computing; energy run sees both"));
    if (estimate->joules < 0)
        json_array_append_new(doubts, json_string("a negative estimate is wrong; a model trained "
                                                  "with --method robust or nnls gives none"));
    return doubts;
}

void report_print_doubts(FILE *stream, const json_t *doubts)
{
    for (size_t i = 0; i < json_array_size(doubts); i++)
        fprintf(stream, "Warning: %s.\n", json_string_value(json_array_get(doubts, i)));
}

static double share_of(const struct energy_estimate *estimate, int part)
{
    return estimate->joules == 0 ? 0 : estimate->parts[part] / estimate->joules;
}

static void print_part(FILE *stream, const struct report *report, int part)
{
    const struct energy_estimate *estimate = &report->estimate;
    fprintf(stream, "  %-17s %10.4g J %6.1f%%", energy_part_name(part), estimate->parts[part],
            100 * share_of(estimate, part));
    if (part == ENERGY_PART_IDLE)
        fprintf(stream, " %12.3f W", estimate->idle_watts);
    else if (part == ENERGY_CPU_SECONDS)
        fprintf(stream, " %12.3f s", report->sample->amounts[part]);
    else if (part != ENERGY_PART_INTERCEPT)
        fprintf(stream, " %12.0f x", report->sample->amounts[part]);
    fputc('\n', stream);
}

void report_text(FILE *stream, const struct report *report)
{
    const struct energy_estimate *estimate = &report->estimate;
    fprintf(stream, "Estimated %.4g J (%.0f%% range %.4g to %.4g J) on %s\n", estimate->joules,
            100 * ENERGY_RANGE_COVERAGE, estimate->low_joules, estimate->high_joules,
            report->pricing->model.device);
    double idle_joules = estimate->parts[ENERGY_PART_IDLE];
    fprintf(stream,
            "for %.3f s and %" PRIu64
            " system calls: %.4g J for the program, and %.4g J that the machine draws idle\n",
            report->sample->seconds, report->tally->total, estimate->joules - idle_joules,
            idle_joules);
    double shares[ENERGY_PART_COUNT];
    int order[ENERGY_PART_COUNT];
    for (int part = 0; part < ENERGY_PART_COUNT; part++)
        shares[part] = share_of(estimate, part);
    energy_rank_parts(shares, order);
    for (int i = 0; i < ENERGY_PART_COUNT && fabs(shares[order[i]]) >= SMALLEST_SHOWN_SHARE; i++)
        print_part(stream, report, order[i]);
    double grams = report->pricing->grams_a_joule;
    if (!isnan(grams))
        fprintf(stream, "That is %.3g g of CO2 (%.3g to %.3g g).\n", grams * estimate->joules,
                grams * estimate->low_joules, grams * estimate->high_joules);
    json_auto_t *doubts = report_doubts(estimate, report->tally);
    report_print_doubts(stream, doubts);
}

void report_set_joules(json_t *object, const struct pricing *pricing, double joules,
                       double idle_joules)
{
    json_object_set_new(object, "joules", json_real(joules));
    json_object_set_new(object, "program_joules", json_real(joules - idle_joules));
    json_object_set_new(object, "idle_joules", json_real(idle_joules));
    if (!isnan(pricing->grams_a_joule))
        json_object_set_new(object, "co2_grams", json_real(joules * pricing->grams_a_joule));
}

json_t *report_json(const struct report *report)
{
    const struct energy_estimate *estimate = &report->estimate;
    json_t *shares = json_object(), *groups = json_object();
    for (int part = 0; part < ENERGY_PART_COUNT; part++) {
        json_object_set_new(shares, energy_part_name(part), json_real(share_of(estimate, part)));
        if (part < ENERGY_GROUP_COUNT && report->sample->amounts[part] > 0)
            json_object_set_new(groups, energy_part_name(part),
                                json_pack("{s:I, s:f}", "calls",
                                          (json_int_t)report->sample->amounts[part], "joules",
                                          estimate->parts[part]));
    }
    json_t *object = energy_record_create(report->sample, report->tally);
    report_set_joules(object, report->pricing, estimate->joules, estimate->parts[ENERGY_PART_IDLE]);
    json_t *additions = json_pack(
        "{s:f, s:f, s:s, s:f, s:o, s:o, s:o, s:o}", "low_joules", estimate->low_joules,
        "high_joules", estimate->high_joules, "device", report->pricing->model.device, "idle_watts",
        estimate->idle_watts, "shares", shares, "groups", groups, "unknown_calls",
        unknown_calls(report->tally), "warnings", report_doubts(estimate, report->tally));
    if (json_object_update_new(object, additions) == 0)
        return object;
    json_decref(object);
    return NULL;
}

void report_model_text(const struct energy_model *model, const char *path)
{
    const struct energy_fit *fit = &model->fits[0];
    printf("Wrote %s: %s regression on %zu rows of %zu %s, with penalty %g.\n", path, model->method,
           model->rows, model->apps, model->apps == 1 ? "app" : "apps", fit->penalty);
    printf("Mean error in cross-validation: %.1f%%", 100 * fit->mean_error);
    if (model->fit_count > 1)
        printf(", or %.1f%% from calls alone", 100 * model->fits[1].mean_error);
    printf(".\n  %-17s %10.4g W\n", "idle", fit->idle_watts);
    if (fit->intercept_joules != 0)
        printf("  %-17s %10.4g J\n", "intercept", fit->intercept_joules);
    if (fit->base_joules != 0)
        printf("  %-17s %10.4g J each\n", "any call", fit->base_joules);
    for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++) {
        if (fit->terms[feature].joules != 0)
            printf("  %-17s %10.4g J each\n", energy_feature_name(feature),
                   fit->terms[feature].joules);
    }
}

json_t *report_model_json(const struct energy_model *model)
{
    const struct energy_fit *fit = &model->fits[0];
    json_t *prices = json_object();
    for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++) {
        if (fit->terms[feature].joules != 0)
            json_object_set_new(prices, energy_feature_name(feature),
                                json_real(fit->terms[feature].joules));
    }
    return json_pack("{s:s, s:s, s:i, s:i, s:f, s:f, s:f, s:f, s:o}", "device", model->device,
                     "method", model->method, "rows", (int)model->rows, "apps", (int)model->apps,
                     "penalty", fit->penalty, "mean_error", fit->mean_error, "idle_watts",
                     fit->idle_watts, "intercept_joules", fit->intercept_joules, "prices", prices);
}
