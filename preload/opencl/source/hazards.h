/* Reasons, visible in its text, why a program could give other results on another device. */
#ifndef PRELOAD_OPENCL_SOURCE_HAZARDS_H
#define PRELOAD_OPENCL_SOURCE_HAZARDS_H

#include "preload/opencl/source/recipe.h"

struct device_traits {
    unsigned address_bits;
    bool little_endian;
    const char *extensions; /* as CL_DEVICE_EXTENSIONS gives them */
};

/* Whether the program may keep state between launches, in program-scope or static variables. */
bool hazards_keeps_state(const struct recipe *recipe);

/* Whether data in memory may be laid out differently by the two devices' builds. */
bool hazards_layout_differs(const struct recipe *recipe, const struct device_traits *here,
                            const struct device_traits *there);

#endif
