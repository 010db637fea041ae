#include "preload/opencl/router/seals.h"

#include "common/array.h"

#define MOST_SEALS 1024

void seals_break(struct seals *seals, struct range range)
{
    for (size_t i = seals->count; i-- > 0;) {
        if (range_overlaps(seals->items[i].range, range))
            seals->items[i] = seals->items[--seals->count];
    }
}

void seals_add(struct seals *seals, struct seal seal)
{
    seals_break(seals, seal.range);
    if (seals->count < MOST_SEALS &&
        ARRAY_RESERVE(seals->items, seals->capacity, seals->count + 1) == 0)
        seals->items[seals->count++] = seal;
}

const struct seal *seals_find(const struct seals *seals, struct range range)
{
    for (size_t i = 0; i < seals->count; i++) {
        const struct seal *seal = &seals->items[i];
        if (seal->range.start == range.start && seal->range.end == range.end)
            return seal;
    }
    return NULL;
}
