#include "common/array.h"

#include "common/macros.h"

#include <errno.h>
#include <string.h>

int array_reserve(void *items_variable, size_t *capacity, size_t count, size_t item_size)
{
    if (count <= *capacity)
        return 0;
    size_t grown = MAX(count, MAX(*capacity * 2, 4));
    void *items;
    memcpy(&items, items_variable, sizeof items);
    items = reallocarray(items, grown, item_size);
    if (!items)
        return -ENOMEM;
    memcpy(items_variable, &items, sizeof items);
    *capacity = grown;
    return 0;
}
