#include "predictor/energy/record.h"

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

int energy_records_parse(const char *path, const char *text, struct energy_dataset *runs,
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
        struct energy_row row = {.joules = NAN, .idle_watts = NAN};
        struct error cause;
        if (read_record(record, &row.sample, &cause) < 0)
            return error_set(error, -EINVAL, "%s, line %zu: %s", path, line_of(text, start),
                             cause.message);
        if (energy_dataset_add_row(runs, row, path) < 0)
            return error_set(error, -ENOMEM, "out of memory");
    }
    return 0;
}
