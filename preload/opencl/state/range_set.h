/* Byte ranges, sorted and never touching. Start from zero. Not thread-safe. */
#ifndef PRELOAD_OPENCL_STATE_RANGE_SET_H
#define PRELOAD_OPENCL_STATE_RANGE_SET_H

#include <stdbool.h>
#include <stddef.h>

/* From `start` up to, but not including, `end`. */
struct range {
    size_t start;
    size_t end;
};

struct range_set {
    struct range *ranges;
    size_t count;
    size_t capacity;
};

static inline size_t range_size(struct range range)
{
    return range.end - range.start;
}

static inline bool range_overlaps(struct range a, struct range b)
{
    return a.start < b.end && b.start < a.end;
}

/* These return 0 or -ENOMEM; on failure the set is unchanged. */
int range_set_add(struct range_set *set, struct range range);
int range_set_remove(struct range_set *set, struct range range);
int range_set_copy(struct range_set *set, const struct range_set *from);

/* Finds the first part of `*rest` that is in the set, and moves the start of `*rest` past it. The
 * set may change between calls. */
bool range_set_next(const struct range_set *set, struct range *rest, struct range *part);

bool range_set_overlaps(const struct range_set *set, struct range range);

/* How many bytes of `range` are in the set. */
size_t range_set_bytes(const struct range_set *set, struct range range);

static inline void range_set_clear(struct range_set *set)
{
    set->count = 0;
}

/* Leaves the set empty and usable. */
void range_set_free(struct range_set *set);

#endif
