#include "predictor/offload/point.h"

#include <math.h>
#include <string.h>

/* An argument's type is unknown. Bits that make a float of a plausible size are taken for one. */
#define SMALLEST_PLAUSIBLE 0x1p-40
#define LARGEST_PLAUSIBLE 0x1p40

static double choose_reading(double as_integer, double as_float)
{
    double size = fabs(as_float);
    return size >= SMALLEST_PLAUSIBLE && size <= LARGEST_PLAUSIBLE ? size : fabs(as_integer);
}

/* Vectors and structures are read by their first member. */
static double magnitude(const void *value, size_t size)
{
    union {
        uint8_t byte;
        int16_t half;
        int32_t word;
        int64_t wide;
        float single;
        double real;
    } bits = {.wide = 0};
    memcpy(&bits, value, MIN(size, sizeof bits));
    if (size == sizeof bits.wide)
        return choose_reading((double)bits.wide, bits.real);
    if (size >= sizeof bits.word)
        return choose_reading(bits.word, bits.single);
    return size == sizeof bits.half ? abs(bits.half) : bits.byte;
}

void scheduler_launch_add_scalar(struct scheduler_launch *launch, const void *value, size_t size)
{
    launch->scalars[launch->scalar_count++ % SCHEDULER_SCALARS] +=
        log2f(1 + (float)magnitude(value, size));
}

struct launch_point launch_point_of(const struct scheduler_launch *launch)
{
    struct launch_point shape = {{
        [POINT_WORK_ITEMS] = log2f(1 + (float)launch->work_items),
        [POINT_MEMORY] = log2f(1 + (float)launch->memory_bytes),
    }};
    memcpy(shape.axes + POINT_FIRST_SCALAR, launch->scalars, sizeof launch->scalars);
    return shape;
}

bool point_is_shared(const struct scheduler_launch *a, const struct scheduler_launch *b)
{
    bool same = a->work_items == b->work_items && a->memory_bytes == b->memory_bytes;
    for (int i = 0; i < SCHEDULER_SCALARS; i++)
        same &= a->scalars[i] == b->scalars[i];
    return same;
}
