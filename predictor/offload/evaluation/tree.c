/* The paper's random tree: unpruned, and split by information gain. Of two attributes, the random
 * choice of log2(2) + 1 at each node takes both. The questions go down it as it is grown. */
#include "predictor/offload/evaluation/contenders.h"

#include <errno.h>
#include <math.h>

enum {
    ATTRIBUTES = 2
};

struct point {
    double values[ATTRIBUTES];
    bool offload;    /* of a training case */
    size_t question; /* of the others */
};

struct points {
    struct point *items;
    size_t count;
};

struct split {
    int attribute;
    double threshold;
    double entropy;
};

static int by_attribute(const void *a, const void *b, void *attribute)
{
    double first = ((const struct point *)a)->values[*(int *)attribute];
    double second = ((const struct point *)b)->values[*(int *)attribute];
    return (first > second) - (first < second);
}

/* Summed over the points. */
static double entropy(size_t ayes, size_t count)
{
    if (ayes == 0 || ayes == count)
        return 0;
    double share = (double)ayes / (double)count;
    return -(double)count * (share * log(share) + (1 - share) * log(1 - share));
}

static void improve_split(struct points training, size_t ayes, int attribute, struct split *best)
{
    qsort_r(training.items, training.count, sizeof *training.items, by_attribute, &attribute);
    size_t ayes_below = 0;
    for (size_t below = 1; below < training.count; below++) {
        ayes_below += training.items[below - 1].offload;
        double low = training.items[below - 1].values[attribute];
        double high = training.items[below].values[attribute];
        double left =
            entropy(ayes_below, below) + entropy(ayes - ayes_below, training.count - below);
        if (low < high && left < best->entropy)
            *best = (struct split){attribute, (low + high) / 2, left};
    }
}

/* Returns the points below the threshold, and leaves the rest. */
static struct points take_below(struct points *points, struct split split)
{
    struct points below = {points->items, 0};
    qsort_r(points->items, points->count, sizeof *points->items, by_attribute, &split.attribute);
    while (below.count < points->count &&
           points->items[below.count].values[split.attribute] < split.threshold)
        below.count++;
    points->items += below.count;
    points->count -= below.count;
    return below;
}

static void grow(struct points training, struct points questions, int depth_left, bool *answers)
{
    size_t ayes = 0;
    for (size_t i = 0; i < training.count; i++)
        ayes += training.items[i].offload;
    struct split split = {-1, 0, entropy(ayes, training.count)};
    for (int attribute = 0; attribute < ATTRIBUTES && depth_left > 0 && questions.count;
         attribute++)
        improve_split(training, ayes, attribute, &split);
    if (split.attribute < 0) {
        for (size_t i = 0; i < questions.count; i++)
            answers[questions.items[i].question] = 2 * ayes > training.count;
        return;
    }
    grow(take_below(&training, split), take_below(&questions, split), depth_left - 1, answers);
    grow(training, questions, depth_left - 1, answers);
}

static struct point point_of(const struct offload_case *item)
{
    struct attributes attributes = case_attributes(item);
    return (struct point){.values = {attributes.ctoc, attributes.n_argset}};
}

int tree_answer(const struct trial *trial, double most_depth)
{
    AUTO_FREE struct point *all =
        calloc(trial->training_count + trial->question_count, sizeof *all);
    if (!all)
        return -ENOMEM;
    struct points training = {all, trial->training_count};
    struct points questions = {all + training.count, trial->question_count};
    for (size_t i = 0; i < training.count; i++) {
        training.items[i] = point_of(&trial->training[i]);
        training.items[i].offload = case_should_offload(&trial->training[i]);
    }
    for (size_t i = 0; i < questions.count; i++) {
        questions.items[i] = point_of(&trial->questions[i]);
        questions.items[i].question = i;
    }
    grow(training, questions, (int)most_depth, trial->offload);
    return 0;
}
