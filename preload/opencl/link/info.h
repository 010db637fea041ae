/* Answers to clGet*Info queries, our own and the server's. Nothing here needs a lock. */
#ifndef PRELOAD_OPENCL_LINK_INFO_H
#define PRELOAD_OPENCL_LINK_INFO_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "preload/opencl/api/opencl.h"
#include "wire/eoffload.pb-c.h"

/* The last three arguments of every query. */
struct query {
    size_t room;
    void *value;
    size_t *size;
};

static inline cl_int query_bytes(struct query query, const void *answer, size_t size)
{
    return info_answer(answer, size, query.room, query.value, query.size);
}

#define QUERY_VALUE(query, type, answer) query_bytes(query, &(type){answer}, sizeof(type))

static inline cl_int query_text(struct query query, const char *text)
{
    return query_bytes(query, text, strlen(text) + 1);
}

/* Passes on the server's answer, at our own width of size_t. NULL is CL_INVALID_VALUE. */
cl_int query_forward(struct query query, const Wire__Info *info);

/* For a message with an `info` field. Returns NULL if the server gave no such answer. */
#define INFO_FIND(message, name) info_find((message)->info, (message)->n_info, name)
const Wire__Info *info_find(Wire__Info *const *infos, size_t count, cl_uint name);

/* These give 0 or "" where there is no such answer. */
uint64_t info_number(const Wire__Info *info, size_t index);
size_t info_size(const Wire__Info *info, size_t index);
const char *info_text(const Wire__Info *info);

static inline uint64_t info_of_device(const Wire__Device *device, cl_device_info name)
{
    return info_number(INFO_FIND(device, name), 0);
}

#endif
