#include "predictor/fps/training/components.h"

#include "common/array.h"

#include <errno.h>
#include <lapacke.h>
#include <math.h>

/* Returns whether the feature differs between the pages. */
static bool measure_feature(struct fps_feature *feature, const json_t *pages)
{
    feature->range = (struct fps_range){INFINITY, 0};
    double sum = 0;
    size_t i;
    const json_t *page;
    json_array_foreach (pages, i, page) {
        double value = fps_feature_value(page, feature->name);
        feature->range.least = fminf(feature->range.least, (float)value);
        feature->range.most = fmaxf(feature->range.most, (float)value);
        sum += value;
    }
    feature->mean = fps_range_scale(feature->range, sum / (double)json_array_size(pages));
    return feature->range.most > feature->range.least;
}

static int choose_features(struct fps_model *model, const json_t *pages)
{
    json_auto_t *all = json_object();
    for (size_t i = 0; i < json_array_size(pages); i++) {
        if (json_object_update_missing(all, json_array_get(pages, i)) < 0)
            return -ENOMEM;
    }
    size_t capacity = 0;
    for (void *entry = json_object_iter(all); entry; entry = json_object_iter_next(all, entry)) {
        if (ARRAY_RESERVE(model->features, capacity, model->feature_count + 1) < 0)
            return -ENOMEM;
        struct fps_feature *feature = &model->features[model->feature_count];
        *feature = (struct fps_feature){0};
        snprintf(feature->name, sizeof feature->name, "%s", json_object_iter_key(entry));
        model->feature_count += measure_feature(feature, pages);
    }
    return 0;
}

/* Returns how many of the descending singular values are needed. */
static size_t count_components(const double *singular, size_t rank)
{
    double total = 0;
    for (size_t i = 0; i < rank; i++)
        total += singular[i] * singular[i];
    size_t count = 0;
    for (double held = 0; count < rank && held < COMPONENTS_VARIANCE * total; count++)
        held += singular[count] * singular[count];
    return MIN(count, FPS_MOST_COMPONENTS);
}

static int decompose(struct fps_model *model, const json_t *pages)
{
    size_t rows = json_array_size(pages);
    size_t columns = model->feature_count;
    size_t rank = MIN(rows, columns);
    if (rank == 0)
        return 0;
    AUTO_FREE double *matrix = calloc(rows * columns, sizeof *matrix);
    AUTO_FREE double *axes = calloc(rank * columns, sizeof *axes);
    AUTO_FREE double *singular = calloc(2 * rank, sizeof *singular);
    if (!matrix || !axes || !singular)
        return -ENOMEM;
    for (size_t i = 0; i < rows * columns; i++) {
        const struct fps_feature *feature = &model->features[i % columns];
        double value = fps_feature_value(json_array_get(pages, i / columns), feature->name);
        matrix[i] = fps_range_scale(feature->range, value) - feature->mean;
    }
    if (LAPACKE_dgesvd(LAPACK_ROW_MAJOR, 'N', 'S', (int)rows, (int)columns, matrix, (int)columns,
                       singular, NULL, 1, axes, (int)columns, singular + rank) != 0)
        return -EDOM;
    model->component_count = count_components(singular, rank);
    /* All are scaled alike, to give the first a deviation of one half, like the other inputs. The
     * later ones stay small, and so are the harder to overfit. */
    double scale = 0.5 * sqrt((double)rows) / singular[0];
    for (size_t i = 0; i < model->component_count * columns; i++)
        model->features[i % columns].loadings[i / columns] = (float)(axes[i] * scale);
    return 0;
}

int components_fit(struct fps_model *model, const struct fps_samples *samples, const bool *used)
{
    json_auto_t *pages = json_array();
    for (size_t i = 0; i < samples->page_count; i++) {
        if (used[i] && json_array_append(pages, samples->pages[i].features) < 0)
            return -ENOMEM;
    }
    int status = choose_features(model, pages);
    return status < 0 ? status : decompose(model, pages);
}
