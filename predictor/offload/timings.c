#include "predictor/offload/timings.h"

#include "common/array.h"

#include <math.h>
#include <string.h>

#define NEIGHBOURS 3
#define SAME_SHAPE 0.03f /* 2% along every axis */
/* An axis that has not yet been seen to matter still may. */
#define LEAST_AXIS_WEIGHT 0.1f
#define KEPT_OF_ONE_SIZE 8
#define STALE_SECONDS 60.0
/* Shorter times are mostly the driver's overhead, and say little about how a kernel scales. */
#define TELLING_SECONDS 1e-3
#define FARTHEST_FROM_UNTELLING 2.0f
#define PRIOR_STRENGTH 0.02
#define MOST_DOUBLINGS 30.0f
/* A scalar may be an offset or a seed, whose trend is noise. It is followed for this many times its
 * known range. */
#define SCALAR_REACH 3

static bool is_same_shape(const struct launch_point *a, const struct launch_point *b)
{
    for (int axis = 0; axis < POINT_AXES; axis++) {
        if (fabsf(a->axes[axis] - b->axes[axis]) > SAME_SHAPE)
            return false;
    }
    return true;
}

static struct instance *find_same(const struct timings *timings, const struct launch_point *shape)
{
    for (size_t i = 0; i < timings->count; i++) {
        if (is_same_shape(&timings->instances[i].shape, shape))
            return &timings->instances[i];
    }
    return NULL;
}

static bool is_same_size(const struct launch_point *a, const struct launch_point *b)
{
    return fabsf(a->axes[POINT_WORK_ITEMS] - b->axes[POINT_WORK_ITEMS]) <= SAME_SHAPE &&
           fabsf(a->axes[POINT_MEMORY] - b->axes[POINT_MEMORY]) <= SAME_SHAPE;
}

/* The oldest, but a seed or a counter among the scalars must not push the other sizes out. */
static struct instance *find_dispensable(const struct timings *timings,
                                         const struct launch_point *shape)
{
    struct instance *oldest = timings->instances, *oldest_alike = NULL;
    size_t alike = 0;
    for (struct instance *each = oldest; each < timings->instances + timings->count; each++) {
        oldest = each->when < oldest->when ? each : oldest;
        if (is_same_size(&each->shape, shape)) {
            oldest_alike = !oldest_alike || each->when < oldest_alike->when ? each : oldest_alike;
            alike++;
        }
    }
    return alike >= KEPT_OF_ONE_SIZE ? oldest_alike : oldest;
}

/* Returns an empty instance while there is room, then one to replace; NULL without memory. */
static struct instance *find_room(struct timings *timings, const struct launch_point *shape)
{
    if (timings->count == TIMINGS_MOST_INSTANCES)
        return find_dispensable(timings, shape);
    if (ARRAY_RESERVE(timings->instances, timings->capacity, timings->count + 1) < 0)
        return NULL;
    timings->instances[timings->count] = (struct instance){.when = -INFINITY};
    return &timings->instances[timings->count++];
}

/* The mean without the slowest: a cold cache or a hiccup only ever adds time, but a kernel whose
 * data often makes it slow should count as slow. */
static float typical_time(const float recent[TIMINGS_WINDOW])
{
    double sum = 0, slowest = 0;
    int count = 0;
    for (; count < TIMINGS_WINDOW && recent[count] > 0; count++) {
        sum += recent[count];
        slowest = MAX(slowest, recent[count]);
    }
    return (float)(count > 1 ? (sum - slowest) / (count - 1) : sum);
}

void timings_add(struct timings *timings, const struct launch_point *shape, double seconds,
                 double now, bool afresh)
{
    struct instance *instance = find_same(timings, shape);
    if (!instance || afresh || now - instance->when > STALE_SECONDS + 10 * seconds) {
        instance = instance ? instance : find_room(timings, shape);
        if (!instance)
            return;
        *instance = (struct instance){.shape = *shape};
    }
    memmove(instance->recent + 1, instance->recent, sizeof(float[TIMINGS_WINDOW - 1]));
    instance->recent[0] = (float)MIN(MAX(seconds, 1e-9), 1e6);
    instance->seconds = typical_time(instance->recent);
    instance->when = now;
    timings->launches++;
    timings->fitted = false;
}

void timings_merge(struct timings *timings, const struct instance *instance)
{
    struct instance *known = find_same(timings, &instance->shape);
    known = known ? known : find_room(timings, &instance->shape);
    if (known && known->when < instance->when) {
        *known = *instance;
        timings->inherited = true;
        timings->fitted = false;
    }
}

/* Linear equations for the exponents of the axes along which the instances differ. */
struct equations {
    int count;
    int axes[POINT_AXES];
    double left[POINT_AXES][POINT_AXES];
    double right[POINT_AXES];
};

static void choose_axes(const struct timings *timings, struct equations *equations)
{
    for (int axis = 0; axis < POINT_AXES; axis++) {
        size_t i = 1;
        while (i < timings->count &&
               timings->instances[i].shape.axes[axis] == timings->instances[0].shape.axes[axis])
            i++;
        if (i < timings->count)
            equations->axes[equations->count++] = axis;
    }
}

static double fit_weight(const struct instance *instance)
{
    return MIN(1, 0.01 + instance->seconds / TELLING_SECONDS);
}

/* Least squares on the time for each work-item, drawn towards its being constant. */
static void build_equations(const struct timings *timings, struct equations *equations)
{
    double total = 0, centre[POINT_AXES] = {0};
    for (size_t i = 0; i < timings->count; i++) {
        double weight = fit_weight(&timings->instances[i]);
        total += weight;
        for (int row = 0; row < equations->count; row++)
            centre[row] += weight * timings->instances[i].shape.axes[equations->axes[row]];
    }
    for (int row = 0; row < equations->count; row++) {
        centre[row] /= total;
        equations->left[row][row] = PRIOR_STRENGTH;
    }
    for (size_t i = 0; i < timings->count; i++) {
        const struct instance *instance = &timings->instances[i];
        double target = log2f(instance->seconds) - instance->shape.axes[POINT_WORK_ITEMS];
        double weight = fit_weight(instance), offset[POINT_AXES];
        for (int row = 0; row < equations->count; row++) {
            offset[row] = instance->shape.axes[equations->axes[row]] - centre[row];
            equations->right[row] += weight * offset[row] * target;
            for (int column = 0; column <= row; column++)
                equations->left[column][row] += weight * offset[row] * offset[column];
        }
    }
}

/* Leaves the solution in `right`. The matrix is positive definite, and only its upper half is
 * filled in. */
static void solve(struct equations *equations)
{
    int count = equations->count;
    for (int pivot = 0; pivot < count; pivot++) {
        for (int row = pivot + 1; row < count; row++) {
            double factor = equations->left[pivot][row] / equations->left[pivot][pivot];
            for (int column = row; column < count; column++)
                equations->left[row][column] -= factor * equations->left[pivot][column];
            equations->right[row] -= factor * equations->right[pivot];
        }
    }
    for (int row = count - 1; row >= 0; row--) {
        for (int column = row + 1; column < count; column++)
            equations->right[row] -= equations->left[row][column] * equations->right[column];
        equations->right[row] /= equations->left[row][row];
    }
}

static void find_reach(struct timings *timings)
{
    for (int axis = 0; axis < POINT_AXES; axis++) {
        float least = INFINITY, most = -INFINITY;
        for (size_t i = 0; i < timings->count; i++) {
            least = MIN(least, timings->instances[i].shape.axes[axis]);
            most = MAX(most, timings->instances[i].shape.axes[axis]);
        }
        float reach = axis < POINT_FIRST_SCALAR ? INFINITY : SCALAR_REACH * (most - least);
        timings->least.axes[axis] = least - reach;
        timings->most.axes[axis] = most + reach;
    }
}

static void fit(struct timings *timings)
{
    find_reach(timings);
    struct equations equations = {0};
    choose_axes(timings, &equations);
    build_equations(timings, &equations);
    solve(&equations);
    memset(timings->exponents, 0, sizeof timings->exponents);
    timings->exponents[POINT_WORK_ITEMS] = 1;
    for (int row = 0; row < equations.count; row++)
        timings->exponents[equations.axes[row]] += (float)equations.right[row];
    timings->fitted = true;
}

/* Fills `nearest` in order of distance, and returns how many there are. */
static int find_nearest(const struct timings *timings, const struct launch_point *shape,
                        struct timing nearest[NEIGHBOURS])
{
    float weights[POINT_AXES];
    for (int axis = 0; axis < POINT_AXES; axis++)
        weights[axis] = LEAST_AXIS_WEIGHT + fabsf(timings->exponents[axis]);
    int count = 0;
    for (size_t i = 0; i < timings->count; i++) {
        const struct instance *instance = &timings->instances[i];
        float distance = 0;
        for (int axis = 0; axis < POINT_AXES; axis++)
            distance += weights[axis] * fabsf(shape->axes[axis] - instance->shape.axes[axis]);
        if (count == NEIGHBOURS && distance >= nearest[count - 1].distance)
            continue;
        int rank = count < NEIGHBOURS ? count++ : count - 1;
        for (; rank > 0 && distance < nearest[rank - 1].distance; rank--)
            nearest[rank] = nearest[rank - 1];
        nearest[rank] = (struct timing){.nearest = instance, .distance = distance};
    }
    return count;
}

/* The logarithm of the instance's time, had it had this shape. */
static float carry_over(const struct timings *timings, const struct instance *instance,
                        const struct launch_point *shape)
{
    float doublings = 0;
    for (int axis = 0; axis < POINT_AXES; axis++) {
        float believed =
            MIN(MAX(shape->axes[axis], timings->least.axes[axis]), timings->most.axes[axis]);
        doublings += timings->exponents[axis] * (believed - instance->shape.axes[axis]);
    }
    return log2f(instance->seconds) + MIN(MAX(doublings, -MOST_DOUBLINGS), MOST_DOUBLINGS);
}

struct timing timings_predict(struct timings *timings, const struct launch_point *shape)
{
    const struct instance *same = find_same(timings, shape);
    if (same)
        return (struct timing){same->seconds, same, 0};
    if (timings->count == 0)
        return (struct timing){.distance = INFINITY};
    if (!timings->fitted)
        fit(timings);

    struct timing nearest[NEIGHBOURS] = {{0}};
    int count = find_nearest(timings, shape, nearest);
    float sum = 0, total = 0;
    for (int i = 0; i < count; i++) {
        float weight = 1 / (nearest[i].distance * nearest[i].distance);
        sum += weight * carry_over(timings, nearest[i].nearest, shape);
        total += weight;
    }
    struct timing timing = nearest[0];
    timing.seconds = exp2f(sum / total);
    /* Overhead, scaled up, would pass for work. */
    if (count > 0 && timing.nearest->seconds < TELLING_SECONDS &&
        timing.distance > FARTHEST_FROM_UNTELLING && timing.seconds > TELLING_SECONDS)
        return (struct timing){.distance = INFINITY};
    return timing;
}

void timings_release(struct timings *timings)
{
    free(timings->instances);
    *timings = (struct timings){0};
}
