#include "common/random.h"
#include "tests/conformance/sequences/world.h"

size_t pick(struct world *world, size_t bound)
{
    return (size_t)random_below(&world->random, bound);
}

bool one_in(struct world *world, size_t chances)
{
    return pick(world, chances) == 0;
}

size_t pick_size(struct world *world, size_t most)
{
    size_t kind = pick(world, 5);
    return kind == 0 ? MAX(most, 1) : 1 + pick(world, kind == 1 ? MIN(most, 16) : most);
}

/* Half of the time the bytes compress well. */
void scribble(struct world *world, uint8_t *bytes, size_t size)
{
    size_t period = one_in(world, 2) ? 8 : 512;
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i += sizeof bits) {
        if (i % period == 0)
            bits = random_next(&world->random);
        memcpy(bytes + i, &bits, MIN(sizeof bits, size - i));
    }
}

size_t span_size(struct span span, const size_t bytes[3])
{
    return (bytes[2] - 1) * span.slice_pitch + (bytes[1] - 1) * span.row_pitch + bytes[0];
}

struct span span_at(struct span span, size_t x, size_t y, size_t z)
{
    span.start += x + y * span.row_pitch + z * span.slice_pitch;
    return span;
}

void span_copy(struct span target, struct span source, const size_t bytes[3])
{
    for (size_t z = 0; z < bytes[2]; z++) {
        for (size_t y = 0; y < bytes[1]; y++)
            memcpy(span_at(target, 0, y, z).start, span_at(source, 0, y, z).start, bytes[0]);
    }
}

void span_check(struct world *world, struct span actual, struct span model, const size_t bytes[3])
{
    for (size_t row = 0; row < bytes[1] * bytes[2]; row++) {
        const uint8_t *is = span_at(actual, 0, row % bytes[1], row / bytes[1]).start;
        const uint8_t *should = span_at(model, 0, row % bytes[1], row / bytes[1]).start;
        if (memcmp(is, should, bytes[0]) == 0)
            continue;
        size_t x = 0;
        while (x + 1 < bytes[0] && is[x] == should[x])
            x++;
        give_up(EXIT_WRONG, "byte %zu of row %zu is %u, not %u", x, row, is[x], should[x]);
    }
    world->bytes_checked += bytes[0] * bytes[1] * bytes[2];
}

void rectangle_pick_region(struct world *world, size_t size, size_t bytes[3])
{
    bytes[2] = pick_size(world, MIN(size, 3));
    bytes[1] = pick_size(world, MIN(size / bytes[2], 9));
    bytes[0] = pick_size(world, size / bytes[2] / bytes[1]);
}

struct rectangle rectangle_pick(struct world *world, uint8_t *model, size_t size,
                                const size_t bytes[3])
{
    size_t rows = bytes[1] + pick(world, MIN(size / bytes[2] / bytes[0] - bytes[1], 3) + 1);
    size_t row_pitch = bytes[0] + pick(world, MIN(size / bytes[2] / rows - bytes[0], 99) + 1);
    struct span span = {model, row_pitch, row_pitch * rows};
    struct rectangle rectangle;
    rectangle.origin[0] = pick(world, row_pitch - bytes[0] + 1);
    rectangle.origin[1] = pick(world, rows - bytes[1] + 1);
    rectangle.origin[2] = pick(world, size / span.slice_pitch - bytes[2] + 1);
    rectangle.model = span_at(span, rectangle.origin[0], rectangle.origin[1], rectangle.origin[2]);
    return rectangle;
}
