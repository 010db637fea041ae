#include "preload/opencl/state/kernel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/macros.h"

int kernel_set_argument(struct kernel *kernel, cl_uint index, size_t size, const void *value,
                        bool is_svm)
{
    struct slot *slot = &kernel->slots[index];
    struct argument *argument = &slot->argument;
    if (argument->serial && argument->size == size && argument->is_svm == is_svm &&
        (value ? argument->value && memcmp(argument->value, value, size) == 0 : !argument->value))
        return 0;

    if (!value) {
        free(TAKE(argument->value));
        slot->capacity = 0;
    } else if (array_reserve(&argument->value, &slot->capacity, MAX(size, 1), 1) == 0) {
        memcpy(argument->value, value, size);
    } else {
        return -ENOMEM;
    }
    argument->serial = ++kernel->serial;
    argument->size = size;
    argument->is_svm = is_svm;
    return 0;
}
