#include "predictor/fps/model_file.h"

#include "common/file.h"
#include "common/json.h"
#include "common/text.h"
#include "predictor/fps/document.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define FORMAT "eoffload-fps-model"
#define MOST_FEATURES 8192

char *fps_model_path(const struct settings *settings)
{
    const char *path = settings_get(settings, SETTING_FPS_MODEL);
    if (!path)
        return file_user_path(USER_STATE, "fps-model.json");
    return text_same_name(path, "none") ? NULL : strdup(path);
}

int fps_model_check_machine(const struct fps_model *model, const char *path,
                            const struct fps_machine *machine, struct error *error)
{
    if (strcmp(model->machine, machine->name) == 0)
        return 0;
    return error_set(error, -EXDEV,
                     "the model \"%s\" was made for another machine (%s) than this one (%s)", path,
                     model->machine, machine->name);
}

/* Writing. A list of numbers leaves out the zeros at its end. */

static json_t *pack_floats(const float *values, size_t count)
{
    while (count > 0 && values[count - 1] == 0)
        count--;
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        if (json_array_append_new(list, json_real(values[i])) < 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

static json_t *pack_range(struct fps_range range)
{
    return json_pack("[ff]", (double)range.least, (double)range.most);
}

static json_t *pack_gesture(const struct fps_gesture_model *model)
{
    json_auto_t *inputs = json_array();
    json_auto_t *layers = json_array();
    int status = 0;
    for (size_t i = 0; i < FPS_INPUT_COUNT; i++)
        status |= json_array_append_new(inputs, pack_range(model->inputs[i]));
    for (size_t i = 0; i < NETWORK_DEPTH; i++) {
        const struct network_layer *layer = &model->network.layers[i];
        json_t *rows = json_array();
        for (size_t j = 0; j < NETWORK_WIDTH; j++)
            status |= json_array_append_new(rows, pack_floats(layer->weights[j], NETWORK_WIDTH));
        status |=
            json_array_append_new(layers, json_pack("{so so}", "weights", rows, "biases",
                                                    pack_floats(layer->biases, NETWORK_WIDTH)));
    }
    if (status < 0)
        return NULL;
    return json_pack("{sO so sO so sf}", "inputs", inputs, "output", pack_range(model->output),
                     "layers", layers, "output_weights",
                     pack_floats(model->network.output_weights, NETWORK_WIDTH), "output_bias",
                     (double)model->network.output_bias);
}

int fps_model_write(const char *path, const struct fps_model *model, struct error *error)
{
    json_t *features = json_array();
    json_t *gestures = json_object();
    int status = 0;
    for (size_t i = 0; i < model->feature_count; i++) {
        const struct fps_feature *feature = &model->features[i];
        status |= json_array_append_new(
            features, json_pack("{ss so sf so}", "name", feature->name, "range",
                                pack_range(feature->range), "mean", (double)feature->mean,
                                "loadings", pack_floats(feature->loadings, FPS_MOST_COMPONENTS)));
    }
    for (size_t i = 0; i < FPS_GESTURE_COUNT; i++) {
        if (model->gestures[i].trained)
            status |= json_object_set_new(gestures, fps_gesture_names[i],
                                          pack_gesture(&model->gestures[i]));
    }
    json_auto_t *content =
        json_pack("{ss si so so}", "machine", model->machine, "components",
                  (int)model->component_count, "features", features, "gestures", gestures);
    return fps_document_write(path, FORMAT, status < 0 ? NULL : content, error);
}

/* Reading. Each of these fills zeroed memory, and returns whether the JSON was well formed. */

static bool unpack_float(const json_t *number, float *value)
{
    if (!json_is_number(number) || fabs(json_number_value(number)) > 1e6)
        return false;
    *value = (float)json_number_value(number);
    return true;
}

static bool unpack_floats(const json_t *list, float *values, size_t most)
{
    bool valid = json_is_array(list) && json_array_size(list) <= most;
    for (size_t i = 0; valid && i < json_array_size(list); i++)
        valid = unpack_float(json_array_get(list, i), &values[i]);
    return valid;
}

static bool unpack_range(const json_t *list, struct fps_range *range)
{
    return unpack_float(json_array_get(list, 0), &range->least) &&
           unpack_float(json_array_get(list, 1), &range->most) && range->least <= range->most;
}

static bool unpack_text(const json_t *string, char *text, size_t size)
{
    return json_is_string(string) &&
           (size_t)snprintf(text, size, "%s", json_string_value(string)) < size;
}

static bool unpack_layer(const json_t *object, struct network_layer *layer)
{
    const json_t *rows = json_object_get(object, "weights");
    bool valid = json_is_array(rows) && json_array_size(rows) <= NETWORK_WIDTH;
    for (size_t i = 0; valid && i < json_array_size(rows); i++)
        valid = unpack_floats(json_array_get(rows, i), layer->weights[i], NETWORK_WIDTH);
    return valid && unpack_floats(json_object_get(object, "biases"), layer->biases, NETWORK_WIDTH);
}

static bool unpack_gesture(const json_t *object, struct fps_gesture_model *model)
{
    const json_t *layers = json_object_get(object, "layers");
    struct network_weights *network = &model->network;
    bool valid = json_array_size(layers) == NETWORK_DEPTH;
    for (size_t i = 0; valid && i < FPS_INPUT_COUNT; i++)
        valid =
            unpack_range(json_array_get(json_object_get(object, "inputs"), i), &model->inputs[i]);
    for (size_t i = 0; valid && i < NETWORK_DEPTH; i++)
        valid = unpack_layer(json_array_get(layers, i), &network->layers[i]);
    model->trained = true;
    return valid && unpack_range(json_object_get(object, "output"), &model->output) &&
           model->output.least >= 0 && model->output.most <= log1p(1001) &&
           unpack_floats(json_object_get(object, "output_weights"), network->output_weights,
                         NETWORK_WIDTH) &&
           unpack_float(json_object_get(object, "output_bias"), &network->output_bias);
}

static bool unpack_feature(const json_t *object, struct fps_feature *feature, size_t components)
{
    return unpack_text(json_object_get(object, "name"), feature->name, sizeof feature->name) &&
           unpack_range(json_object_get(object, "range"), &feature->range) &&
           unpack_float(json_object_get(object, "mean"), &feature->mean) &&
           unpack_floats(json_object_get(object, "loadings"), feature->loadings, components);
}

static bool unpack_model(const json_t *document, struct fps_model *model)
{
    const json_t *features = json_object_get(document, "features");
    const json_t *gestures = json_object_get(document, "gestures");
    json_int_t components = json_count_at(document, "components");
    model->component_count = (size_t)components;
    bool valid =
        components >= 0 && components <= FPS_MOST_COMPONENTS && json_is_array(features) &&
        json_array_size(features) == model->feature_count && json_object_size(gestures) > 0 &&
        unpack_text(json_object_get(document, "machine"), model->machine, sizeof model->machine);
    for (size_t i = 0; valid && i < model->feature_count; i++)
        valid = unpack_feature(json_array_get(features, i), &model->features[i],
                               model->component_count);
    for (size_t i = 0; valid && i < FPS_GESTURE_COUNT; i++) {
        const json_t *gesture = json_object_get(gestures, fps_gesture_names[i]);
        valid = !gesture || unpack_gesture(gesture, &model->gestures[i]);
    }
    return valid;
}

int fps_model_read(const char *path, struct fps_model **model, struct error *error)
{
    json_auto_t *document = NULL;
    int status = fps_document_read(path, FORMAT, &document, error);
    if (status < 0)
        return status;
    size_t feature_count =
        MIN(json_array_size(json_object_get(document, "features")), MOST_FEATURES);
    AUTO_FREE struct fps_model *read = calloc(1, sizeof *read);
    AUTO_FREE struct fps_feature *features = calloc(feature_count + 1, sizeof *features);
    if (!read || !features)
        return error_set(error, -ENOMEM, "out of memory");
    read->features = features;
    read->feature_count = feature_count;
    if (!unpack_model(document, read))
        return error_set(error, -EINVAL, "the model \"%s\" is damaged; train it again", path);
    features = NULL;
    *model = TAKE(read);
    return 0;
}
