/* Growth of malloc'd arrays. */
#ifndef COMMON_ARRAY_H
#define COMMON_ARRAY_H

#include <stddef.h>

/* Makes room for `count` items in the pointer `items`, which has room for the size_t `capacity`.
 * Returns 0 or -ENOMEM; on failure both are unchanged. */
#define ARRAY_RESERVE(items, capacity, count) \
    array_reserve(&(items), &(capacity), count, sizeof *(items))

int array_reserve(void *items_variable, size_t *capacity, size_t count, size_t item_size);

#endif
