/* What we need to see in, and do to, a SPIR-V module. Each accepts any bytes. */
#ifndef PRELOAD_OPENCL_SOURCE_SPIRV_H
#define PRELOAD_OPENCL_SOURCE_SPIRV_H

#include "preload/opencl/source/recipe.h"

/* What is not plainly SPIR-V may hold anything. The first returns a set of `enum habit`. */
unsigned spirv_habits(const struct recipe_text *il);
bool spirv_may_print(const struct recipe_text *il);

/*
 * Makes `value` the default of the specialization constant `id`. That has the effect of
 * clSetProgramSpecializationConstant, and travels with the module. Returns 0, -ENOENT if there is
 * no such constant, or -EINVAL if `value` is NULL or not of its size.
 */
int spirv_specialize(struct recipe_text *il, uint32_t id, size_t size, const void *value);

#endif
