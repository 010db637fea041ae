#include "predictor/energy/model_file.h"

#include "common/embed.h"
#include "common/file.h"
#include "common/text.h"

#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <string.h>

#define FORMAT "eoffload-energy-model"
#define VERSION 1
#define LARGEST_NUMBER 1e40

EMBED(energy_phone_json, "predictor/energy/models/phone.json");
EMBED(energy_paper_json, "predictor/energy/models/paper.json");

/* A double in a struct, and its key. The lists end with {0}. */
struct field {
    const char *key;
    size_t offset;
    bool may_be_negative;
};

static const struct field fit_fields[] = {
    {"idle_watts", offsetof(struct energy_fit, idle_watts), true},
    {"intercept_joules", offsetof(struct energy_fit, intercept_joules), true},
    {"base_joules", offsetof(struct energy_fit, base_joules), false},
    {"resting_switch_rate", offsetof(struct energy_fit, resting_switch_rate), false},
    {"shortest_s", offsetof(struct energy_fit, shortest_s), false},
    {"longest_s", offsetof(struct energy_fit, longest_s), false},
    {"penalty", offsetof(struct energy_fit, penalty), false},
    {"mean_error", offsetof(struct energy_fit, mean_error), false},
    {"error_below", offsetof(struct energy_fit, error_below), false},
    {"error_above", offsetof(struct energy_fit, error_above), false},
    {0},
};

static const struct field term_fields[] = {
    {"joules", offsetof(struct energy_term, joules), true},
    {"knee_rate", offsetof(struct energy_term, knee_rate), false},
    {"highest_rate", offsetof(struct energy_term, highest_rate), false},
    {0},
};

/* Reading */

static int read_fields(const json_t *object, const char *owner, const struct field *fields,
                       void *target, struct error *error)
{
    for (; fields->key; fields++) {
        const json_t *number = json_object_get(object, fields->key);
        double value = json_number_value(number);
        double least = fields->may_be_negative ? -LARGEST_NUMBER : 0;
        if (!json_is_number(number) || value < least || value > LARGEST_NUMBER)
            return error_set(error, -EINVAL, "\"%s\" of %s must be a number from %g to %g",
                             fields->key, owner, least, LARGEST_NUMBER);
        memcpy((char *)target + fields->offset, &value, sizeof value);
    }
    return 0;
}

static int read_fit(const json_t *object, struct energy_fit *fit, struct error *error)
{
    json_t *terms = json_object_get(object, "terms"), *term;
    if (!json_is_object(terms))
        return error_set(error, -EINVAL, "a fit has no \"terms\"");
    const char *name;
    json_object_foreach (terms, name, term) {
        int feature = energy_feature_find(name);
        if (feature < 0)
            return error_set(error, -EINVAL, "the term \"%.60s\" is unknown", name);
        if (read_fields(term, name, term_fields, &fit->terms[feature], error) < 0)
            return -EINVAL;
        fit->features |= ENERGY_BIT(feature);
    }
    return read_fields(object, "a fit", fit_fields, fit, error);
}

static int read_text(const json_t *object, const char *key, char *text, size_t size,
                     struct error *error)
{
    const char *value = json_string_value(json_object_get(object, key));
    if (!value || strlen(value) >= size)
        return error_set(error, -EINVAL, "\"%s\" must be text of under %zu bytes", key, size);
    memcpy(text, value, strlen(value) + 1);
    return 0;
}

static int read_model(json_t *root, struct energy_model *model, struct error *error)
{
    const char *format;
    double version, rows, apps;
    if (json_unpack(root, "{s:s, s:F}", "format", &format, "version", &version) < 0 ||
        strcmp(format, FORMAT) != 0)
        return error_set(error, -EINVAL, "it is no energy model; eoffload energy train makes one");
    if (version != VERSION)
        return error_set(error, -EINVAL, "its format is version %g and this eoffload reads %d",
                         version, VERSION);
    json_t *fits;
    json_error_t fault;
    if (json_unpack_ex(root, &fault, 0, "{s:F, s:F, s:o}", "rows", &rows, "apps", &apps, "fits",
                       &fits) < 0)
        return error_set(error, -EINVAL, "%s", fault.text);
    *model = (struct energy_model){.rows = (size_t)MIN(MAX(rows, 0), INT_MAX),
                                   .apps = (size_t)MIN(MAX(apps, 0), INT_MAX),
                                   .fit_count = json_array_size(fits)};
    if (model->fit_count < 1 || model->fit_count > ARRAY_SIZE(model->fits))
        return error_set(error, -EINVAL, "\"fits\" must be a list of one or two");
    if (read_text(root, "device", model->device, sizeof model->device, error) < 0 ||
        read_text(root, "credit", model->credit, sizeof model->credit, error) < 0 ||
        read_text(root, "method", model->method, sizeof model->method, error) < 0)
        return -EINVAL;
    for (size_t i = 0; i < model->fit_count; i++) {
        if (read_fit(json_array_get(fits, i), &model->fits[i], error) < 0)
            return -EINVAL;
    }
    return 0;
}

int energy_model_parse(const char *path, const char *text, struct energy_model *model,
                       struct error *error)
{
    json_error_t fault;
    json_auto_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
    if (!root)
        return error_set(error, -EINVAL, "model %s, line %d, column %d: not JSON: %s", path,
                         fault.line, fault.column, fault.text);
    struct error cause;
    if (read_model(root, model, &cause) < 0)
        return error_set(error, -EINVAL, "model %s: %s", path, cause.message);
    return 0;
}

int energy_model_load(const char *name, struct energy_model *model, struct error *error)
{
    if (strcmp(name, "phone") == 0)
        return energy_model_parse(name, energy_phone_json, model, error);
    if (strcmp(name, "paper") == 0)
        return energy_model_parse(name, energy_paper_json, model, error);
    AUTO_FREE char *text = NULL;
    int result = file_read_text(name, ENERGY_MODEL_MOST_BYTES, &text, error);
    return result < 0 ? result : energy_model_parse(name, text, model, error);
}

/* Writing */

static json_t *write_fields(const struct field *fields, const void *source)
{
    json_t *object = json_object();
    for (; fields->key; fields++) {
        double value;
        memcpy(&value, (const char *)source + fields->offset, sizeof value);
        json_object_set_new(object, fields->key, json_real(value));
    }
    return object;
}

static json_t *write_fit(const struct energy_fit *fit)
{
    json_t *object = write_fields(fit_fields, fit), *terms = json_object();
    for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++) {
        if (fit->features & ENERGY_BIT(feature))
            json_object_set_new(terms, energy_feature_name(feature),
                                write_fields(term_fields, &fit->terms[feature]));
    }
    json_object_set_new(object, "terms", terms);
    return object;
}

char *energy_model_format(const struct energy_model *model)
{
    json_t *fits = json_array();
    for (size_t i = 0; i < model->fit_count; i++)
        json_array_append_new(fits, write_fit(&model->fits[i]));
    json_auto_t *root =
        json_pack("{s:s, s:i, s:s, s:s, s:s, s:i, s:i, s:o}", "format", FORMAT, "version", VERSION,
                  "device", model->device, "credit", model->credit, "method", model->method, "rows",
                  (int)model->rows, "apps", (int)model->apps, "fits", fits);
    AUTO_FREE char *text = json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(10));
    return text ? text_format("%s\n", text) : NULL;
}

int energy_model_save(const struct energy_model *model, const char *path, struct error *error)
{
    AUTO_FREE char *text = energy_model_format(model);
    struct energy_model copy;
    struct error cause = {"its device or credit is not UTF-8"};
    if (!text || energy_model_parse(path, text, &copy, &cause) < 0)
        return error_set(error, -EINVAL, "not saving an unusable model: %s", cause.message);
    int result = file_write_atomic(path, text, strlen(text), 0666);
    if (result < 0)
        return error_set(error, result, "cannot write %s: %s", path, strerror(-result));
    return 0;
}
