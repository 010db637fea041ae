/* Small helpers that the whole tree uses. */
#ifndef COMMON_MACROS_H
#define COMMON_MACROS_H

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#ifndef MIN /* <sys/param.h> has the same two */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define EXPORT __attribute__((visibility("default")))
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))

/* Put before a local variable to release it when it goes out of scope. */
#define AUTO_FREE __attribute__((cleanup(cleanup_free)))
#define AUTO_CLOSE __attribute__((cleanup(cleanup_close)))
#define AUTO_FCLOSE __attribute__((cleanup(cleanup_fclose)))

/* Yields the pointer and leaves NULL behind, which hands over what an AUTO_FREE variable owns. */
#define TAKE(pointer)                           \
    __extension__({                             \
        __typeof__(pointer) taken_ = (pointer); \
        (pointer) = 0;                          \
        taken_;                                 \
    })

static inline void cleanup_free(void *variable)
{
    free(*(void **)variable);
}

static inline void cleanup_close(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

static inline void cleanup_fclose(FILE **file)
{
    if (*file)
        fclose(*file);
}

#endif
