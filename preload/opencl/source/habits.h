/*
 * What a program's kernels do that another device could do otherwise, as far as the text shows.
 * No branch is left out, so the search errs towards finding a habit. Immutable once made.
 */
#ifndef PRELOAD_OPENCL_SOURCE_HABITS_H
#define PRELOAD_OPENCL_SOURCE_HABITS_H

#include "common/arena.h"
#include "preload/opencl/source/recipe.h"

#include <stdint.h>

enum habit {
    HABIT_STATE = 1 << 0,        /* variables that outlive a launch */
    HABIT_ADDRESSES = 1 << 1,    /* an address may end up in a buffer */
    HABIT_ADDRESS_SIZE = 1 << 2, /* its data's layout follows the width of an address */
    HABIT_GROUPS = 1 << 3,       /* it can tell the size of its work-groups */
    HABIT_SUB_GROUPS = 1 << 4,
    HABIT_LOCK_STEP = 1 << 5,    /* it counts on work-items running in step */
    HABIT_ATOMIC_ORDER = 1 << 6, /* its outcome can vary with the order of its atomics */
    HABIT_FLOATS = 1 << 7,
    HABIT_HALVES = 1 << 8,
    HABIT_DOUBLES = 1 << 9,
    HABIT_DOUBLE_LITERALS = 1 << 10, /* which are floats to a device that has no doubles */
    HABIT_BARRIERS = 1 << 11,
    HABIT_NESTED_DO = 1 << 12, /* a do loop with another loop in it */
    HABIT_PASTES = 1 << 13,    /* it makes names with ##, so it may call anything */

    HABITS_FLOATING_POINT = HABIT_FLOATS | HABIT_HALVES | HABIT_DOUBLES | HABIT_DOUBLE_LITERALS
};

struct habits {
    uint32_t all;
    size_t count;
    char **functions; /* those whose calls could be followed */
    uint32_t *of_each;
    struct arena arena;
};

/* These return NULL if memory ran out. */
struct habits *habits_find(const struct recipe *recipe);
struct habits *habits_copy(const struct habits *original);

/* Accepts NULL. */
void habits_free(struct habits *habits);

/* Of one kernel and all that it calls, or with NULL of the whole program. */
unsigned habits_of(const struct habits *habits, const char *kernel);

#endif
