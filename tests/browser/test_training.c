#include "common/random.h"
#include "predictor/fps/model_file.h"
#include "predictor/fps/training/adam.h"
#include "predictor/fps/training/components.h"
#include "tests/unit.h"

#include <math.h>

static void randomise(float *values, size_t count, double size, uint64_t *seed)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)((2 * random_unit(seed) - 1) * size);
}

static double loss(const struct network_weights *network, const struct example *example)
{
    network_activations activations;
    memcpy(activations[0], example->inputs, sizeof example->inputs);
    return pow(network_run(network, activations) - example->output, 2) / 2;
}

TEST(the_gradient_is_the_slope_of_the_loss)
{
    static struct network_weights network, gradient;
    float *weights = (float *)&network;
    const size_t count = sizeof network / sizeof *weights;
    struct example example = {.output = 3};
    uint64_t seed = 1;
    randomise(weights, count, 0.25, &seed);
    randomise(example.inputs, 30, 1, &seed);
    network_add_gradient(&network, &example, &gradient);
    size_t steep = 0;
    for (size_t i = count - 1; i < count; i -= 97) {
        const float step = 1e-3F;
        weights[i] += step;
        double above = loss(&network, &example);
        weights[i] -= 2 * step;
        double slope = (above - loss(&network, &example)) / (2 * step);
        weights[i] += step;
        assert_float_equal(((float *)&gradient)[i], slope, 0.01);
        steep += fabs(slope) > 0.05;
    }
    assert_true(steep > 20);
}

/* Thirty features follow one trait of a page, ten another, and one a third; one is constant. */
static json_t *make_features(size_t page)
{
    json_t *features = json_pack("{si}", "constant", 4);
    for (int i = 0; i < 41; i++) {
        char name[16];
        snprintf(name, sizeof name, "f%d", i);
        json_object_set_new(features, name,
                            json_integer(page >> (i < 30   ? 0
                                                  : i < 40 ? 1
                                                           : 2) &
                                                 1
                                             ? 100
                                             : 10));
    }
    return features;
}

TEST(components_hold_95_percent_and_new_pages_are_clipped)
{
    struct fps_page pages[8];
    bool used[8];
    for (size_t i = 0; i < 8; i++) {
        pages[i].features = make_features(i);
        used[i] = true;
    }
    static struct fps_model model;
    assert_int_equal(
        components_fit(&model, &(struct fps_samples){.pages = pages, .page_count = 8}, used), 0);
    assert_int_equal(model.feature_count, 41);
    assert_int_equal(model.component_count, 2);
    struct fps_page_vector top = fps_model_project(&model, pages[7].features);
    assert_float_equal(fabsf(top.components[0]), 0.5, 1e-4);
    assert_float_equal(fabsf(top.components[1]), (0.5 / sqrt(3)), 1e-4);
    json_object_set_new(pages[7].features, "f0", json_integer(1000000));
    assert_float_equal(fps_model_project(&model, pages[7].features).components[0],
                       top.components[0], 1e-6);
    free(model.features);
    for (size_t i = 0; i < 8; i++)
        json_decref(pages[i].features);
}

TEST(a_model_predicts_the_same_after_being_stored)
{
    struct fps_feature feature = {"nodes", {1, 9}, 0.25F, {0.5F, -1}};
    static struct fps_model model = {"a board", .feature_count = 1, .component_count = 2};
    model.features = &feature;
    struct fps_gesture_model *pinch = &model.gestures[FPS_PINCH];
    *pinch =
        (struct fps_gesture_model){true, {{5, 8}, {0, 1}, {12, 15}, {-3, 0}}, .output = {1, 4}};
    randomise((float *)&pinch->network, sizeof pinch->network / sizeof(float), 0.2, &(uint64_t){3});
    pinch->network.output_bias = 0.5F;
    struct fps_model *read;
    assert_int_equal(fps_model_write("new/model.json", &model, NULL), 0);
    assert_int_equal(fps_model_read("new/model.json", &read, NULL), 0);
    assert_false(read->gestures[FPS_SCROLL].trained);
    json_auto_t *features = json_pack("{si}", "nodes", 900);
    struct fps_page_vector before = fps_model_project(&model, features);
    struct fps_page_vector after = fps_model_project(read, features);
    struct fps_setting setting = {1, 900000, 0.4, 0};
    double fps = fps_model_predict(pinch, &before, 700, &setting);
    assert_true(fps > expm1(1) && fps < expm1(4));
    assert_float_equal(fps_model_predict(&read->gestures[FPS_PINCH], &after, 700, &setting), fps,
                       1e-3);
    fps_model_free(read);
    model.features = NULL;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gradient_is_the_slope_of_the_loss),
        cmocka_unit_test(components_hold_95_percent_and_new_pages_are_clipped),
        cmocka_unit_test(a_model_predicts_the_same_after_being_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
