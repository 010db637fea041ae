#include "predictor/energy/record.h"

#include "common/array.h"
#include "common/json.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define FORMAT "eoffload-energy-run"
#define VERSION 1

json_t *energy_record_create(const struct energy_sample *sample, const struct energy_tally *tally)
{
    json_t *record = json_pack("{s:s, s:i, s:f, s:I}", "format", FORMAT, "version", VERSION,
                               "duration_s", sample->seconds, "calls", (json_int_t)tally->total);
    for (int feature = ENERGY_GROUP_COUNT; feature < ENERGY_FEATURE_COUNT; feature++) {
        if (sample->usage & ENERGY_BIT(feature))
            json_object_set_new(record, energy_feature_name(feature),
                                json_real(sample->amounts[feature]));
    }
    json_t *counts = json_object();
    for (size_t i = 0; i < tally->count; i++)
        json_object_set_new(counts, tally->calls[i].name,
                            json_integer((json_int_t)tally->calls[i].count));
    json_object_set_new(record, "syscalls", counts);
    return record;
}

static int read_number(const json_t *object, const char *key, double least, double *value,
                       struct error *error)
{
    const json_t *number = json_object_get(object, key);
    *value = json_number_value(number);
    if (!json_is_number(number) || *value < least || *value > ENERGY_MOST)
        return error_set(error, -EINVAL, "\"%.60s\" must be a number from %g to %g", key, least,
                         ENERGY_MOST);
    return 0;
}

static int read_record(const json_t *record, struct energy_sample *sample, struct error *error)
{
    const char *format = json_string_value(json_object_get(record, "format"));
    json_t *counts = json_object_get(record, "syscalls"), *count;
    if (!format || strcmp(format, FORMAT) != 0 || !json_is_object(counts))
        return error_set(error, -EINVAL, "this is no saved run");
    if (json_number_at(record, "version") != VERSION)
        return error_set(error, -EINVAL, "this eoffload reads only runs of format version %d",
                         VERSION);
    const char *name;
    json_object_foreach (counts, name, count) {
        double value;
        if (read_number(counts, name, 0, &value, error) < 0)
            return -EINVAL;
        sample->amounts[energy_group_of(name)] += value;
    }
    for (int feature = ENERGY_GROUP_COUNT; feature < ENERGY_FEATURE_COUNT; feature++) {
        name = energy_feature_name(feature);
        if (!json_object_get(record, name))
            continue;
        if (read_number(record, name, 0, &sample->amounts[feature], error) < 0)
            return -EINVAL;
        sample->usage |= ENERGY_BIT(feature);
    }
    return read_number(record, "duration_s", ENERGY_LEAST, &sample->seconds, error);
}

/* Whether a run made a call whose purpose is to wait. Most programs wake a futex as they start. */
static bool may_have_slept(const json_t *record, const struct energy_sample *sample)
{
    const double *calls = sample->amounts;
    return calls[ENERGY_SLEEP] + calls[ENERGY_POLL] + calls[ENERGY_RECEIVE] + calls[ENERGY_SOCKET] +
                   calls[ENERGY_SYNC] >
               0 ||
           calls[ENERGY_FUTEX] > json_number_at(json_object_get(record, "syscalls"), "execve");
}

static int add_record(const json_t *record, struct energy_runs *runs, struct error *error)
{
    struct energy_sample sample = {0};
    if (read_record(record, &sample, error) < 0)
        return -EINVAL;
    const json_t *status = json_object_get(record, "exit_status");
    if (status && (!json_is_number(status) || json_number_value(status) != 0))
        return error_set(error, -EINVAL,
                         "this run failed with exit status %.0f, so there is nothing to compare",
                         json_number_value(status));
    struct energy_origin origin;
    snprintf(origin.counter, sizeof origin.counter, "%s", json_text_at(record, "counter"));
    snprintf(origin.machine, sizeof origin.machine, "%s", json_text_at(record, "machine"));

    /* Without this field, eBPF's duration is the clock's. */
    if (strcmp(origin.counter, "ebpf") == 0 && !json_object_get(record, "cpu_wait_s") &&
        (sample.usage & ENERGY_BIT(ENERGY_CPU_SECONDS))) {
        bool has_slept = may_have_slept(record, &sample);
        runs->queueing_is_included |= has_slept;
        runs->queueing_is_guessed |= !has_slept;
        if (!has_slept)
            sample.seconds =
                fmin(sample.seconds, fmax(sample.amounts[ENERGY_CPU_SECONDS], ENERGY_LEAST));
    }
    return energy_runs_add(runs, &sample, &origin, error);
}

static size_t line_of(const char *text, const char *place)
{
    size_t line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

/* Returns the brace that opens the next record, or NULL. A tool may have reordered its fields. */
static const char *find_record(const char *text)
{
    for (const char *mark; (mark = strstr(text, "\"" FORMAT "\"")); text = mark + 1) {
        size_t depth = 0;
        for (const char *at = mark; at > text;) {
            depth += *--at == '}';
            if (*at == '{' && depth-- == 0)
                return at;
        }
    }
    return NULL;
}

int energy_records_parse(const char *path, const char *text, struct energy_runs *runs,
                         struct error *error)
{
    const char *start = find_record(text), *end = text + strlen(text);
    if (!start)
        return error_set(error, -EINVAL,
                         "%s holds no saved run; eoffload energy run -o FILE saves one", path);
    for (json_error_t fault; start; start = find_record(start + fault.position)) {
        json_auto_t *record =
            json_loadb(start, (size_t)(end - start), JSON_DISABLE_EOF_CHECK, &fault);
        if (!record)
            return error_set(error, -EINVAL, "%s, line %zu, column %d: %s", path,
                             line_of(text, start) + (size_t)MAX(fault.line, 1) - 1, fault.column,
                             fault.text);
        struct error cause;
        int result = add_record(record, runs, &cause);
        if (result < 0)
            return error_set(error, result, "%s, line %zu: %s", path, line_of(text, start),
                             cause.message);
    }
    return 0;
}

static bool conflict(const char *a, const char *b)
{
    return *a && *b && strcmp(a, b) != 0;
}

int energy_origin_check(const struct energy_origin *a, const struct energy_origin *b,
                        struct error *error)
{
    if (conflict(a->machine, b->machine))
        return error_set(error, -EINVAL,
                         "runs from different machines cannot be compared: %s, and %s; run both "
                         "commands on one",
                         a->machine, b->machine);
    if (conflict(a->counter, b->counter))
        return error_set(error, -EINVAL,
                         "runs from different counters cannot be compared, as they see CPU time "
                         "differently: %s and %s; give --counter the same one for both",
                         a->counter, b->counter);
    return 0;
}

int energy_runs_add(struct energy_runs *runs, const struct energy_sample *sample,
                    const struct energy_origin *origin, struct error *error)
{
    if (energy_origin_check(&runs->origin, origin, error) < 0)
        return -EINVAL;
    if (ARRAY_RESERVE(runs->samples, runs->capacity, runs->count + 1) < 0)
        return error_set(error, -ENOMEM, "out of memory");
    runs->samples[runs->count++] = *sample;
    if (origin->counter[0])
        memcpy(runs->origin.counter, origin->counter, sizeof origin->counter);
    if (origin->machine[0])
        memcpy(runs->origin.machine, origin->machine, sizeof origin->machine);
    return 0;
}

void energy_runs_clear(struct energy_runs *runs)
{
    free(runs->samples);
    *runs = (struct energy_runs){0};
}
