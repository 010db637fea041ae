#include "preload/opencl/state/range_hashes.h"

#include "common/array.h"

#define MOST_HASHES 1024

void range_hashes_forget(struct range_hashes *hashes, struct range range)
{
    for (size_t i = hashes->count; i-- > 0;) {
        if (range_overlaps(hashes->items[i].range, range))
            hashes->items[i] = hashes->items[--hashes->count];
    }
}

void range_hashes_add(struct range_hashes *hashes, struct range_hash hash)
{
    range_hashes_forget(hashes, hash.range);
    if (hashes->count < MOST_HASHES &&
        ARRAY_RESERVE(hashes->items, hashes->capacity, hashes->count + 1) == 0)
        hashes->items[hashes->count++] = hash;
}

const struct range_hash *range_hashes_find(const struct range_hashes *hashes, struct range range)
{
    for (size_t i = 0; i < hashes->count; i++) {
        const struct range_hash *hash = &hashes->items[i];
        if (hash->range.start == range.start && hash->range.end == range.end)
            return hash;
    }
    return NULL;
}
