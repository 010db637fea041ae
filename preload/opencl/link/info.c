#include "preload/opencl/link/info.h"

#include "common/macros.h"

#include <stdbool.h>

const Wire__Info *info_find(Wire__Info *const *infos, size_t count, cl_uint name)
{
    for (size_t i = 0; i < count; i++)
        if (infos[i]->name == name)
            return infos[i];
    return NULL;
}

uint64_t info_number(const Wire__Info *info, size_t index)
{
    return info && index < info->n_numbers ? info->numbers[index] : 0;
}

size_t info_size(const Wire__Info *info, size_t index)
{
    uint64_t number = info_number(info, index);
    return (size_t)MIN(number, SIZE_MAX);
}

const char *info_text(const Wire__Info *info)
{
    bool terminated = info && info->data.len && info->data.data[info->data.len - 1] == '\0';
    return terminated ? (const char *)info->data.data : "";
}

static cl_int forward_bytes(struct query query, const Wire__Info *info)
{
    cl_int status = query_bytes(query, info->data.data, info->data.len);
    /* Texts and lists of names end in a NUL, whatever the server sent. */
    if (status == CL_SUCCESS && query.value && info->data.len)
        ((char *)query.value)[info->data.len - 1] = '\0';
    return status;
}

cl_int query_forward(struct query query, const Wire__Info *info)
{
    if (!info)
        return CL_INVALID_VALUE;
    if (info->type == WIRE__INFO__TYPE__BYTES)
        return forward_bytes(query, info);

    size_t width = info->type == WIRE__INFO__TYPE__UINT32   ? sizeof(uint32_t)
                   : info->type == WIRE__INFO__TYPE__UINT64 ? sizeof(uint64_t)
                                                            : sizeof(size_t);
    if (query.value && query.room < info->n_numbers * width)
        return CL_INVALID_VALUE;
    for (size_t i = 0; query.value && i < info->n_numbers; i++) {
        uint32_t narrow = (uint32_t)MIN(info->numbers[i], UINT32_MAX);
        const void *number = width == sizeof narrow ? (void *)&narrow : &info->numbers[i];
        memcpy((char *)query.value + i * width, number, width);
    }
    if (query.size)
        *query.size = info->n_numbers * width;
    return CL_SUCCESS;
}
