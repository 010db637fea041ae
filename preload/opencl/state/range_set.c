#include "preload/opencl/state/range_set.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/macros.h"

/* The index of the first range that ends at or after `position`. */
static size_t first_reaching(const struct range_set *set, size_t position)
{
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->ranges[middle].end < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Puts `count` ranges in place of those from `first` up to `last`. */
static int splice(struct range_set *set, size_t first, size_t last, const struct range *ranges,
                  size_t count)
{
    size_t total = set->count - (last - first) + count;
    if (ARRAY_RESERVE(set->ranges, set->capacity, MAX(total, 1)) < 0)
        return -ENOMEM;
    memmove(set->ranges + first + count, set->ranges + last, (set->count - last) * sizeof *ranges);
    for (size_t i = 0; i < count; i++)
        set->ranges[first + i] = ranges[i];
    set->count = total;
    return 0;
}

int range_set_add(struct range_set *set, struct range range)
{
    if (range.start == range.end)
        return 0;
    size_t first = first_reaching(set, range.start), last = first;
    for (; last < set->count && set->ranges[last].start <= range.end; last++) {
        range.start = MIN(range.start, set->ranges[last].start);
        range.end = MAX(range.end, set->ranges[last].end);
    }
    return splice(set, first, last, &range, 1);
}

int range_set_remove(struct range_set *set, struct range range)
{
    if (range.start == range.end)
        return 0;
    size_t first = first_reaching(set, range.start + 1), last = first;
    while (last < set->count && set->ranges[last].start < range.end)
        last++;
    if (first == last)
        return 0;
    struct range kept[2];
    size_t count = 0;
    if (set->ranges[first].start < range.start)
        kept[count++] = (struct range){set->ranges[first].start, range.start};
    if (set->ranges[last - 1].end > range.end)
        kept[count++] = (struct range){range.end, set->ranges[last - 1].end};
    return splice(set, first, last, kept, count);
}

int range_set_copy(struct range_set *set, const struct range_set *from)
{
    return splice(set, 0, set->count, from->ranges, from->count);
}

bool range_set_next(const struct range_set *set, struct range *rest, struct range *part)
{
    if (rest->start >= rest->end)
        return false;
    size_t index = first_reaching(set, rest->start + 1);
    if (index == set->count || set->ranges[index].start >= rest->end)
        return false;
    part->start = MAX(rest->start, set->ranges[index].start);
    part->end = MIN(rest->end, set->ranges[index].end);
    rest->start = part->end;
    return true;
}

bool range_set_overlaps(const struct range_set *set, struct range range)
{
    struct range part;
    return range_set_next(set, &range, &part);
}

size_t range_set_bytes(const struct range_set *set, struct range range)
{
    size_t bytes = 0;
    for (struct range part; range_set_next(set, &range, &part);)
        bytes += range_size(part);
    return bytes;
}

void range_set_free(struct range_set *set)
{
    free(set->ranges);
    *set = (struct range_set){0};
}
