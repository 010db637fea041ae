/* Follows a program's #include lines, and points each at a header that travels with it. */
#ifndef PRELOAD_OPENCL_SOURCE_INCLUDES_H
#define PRELOAD_OPENCL_SOURCE_INCLUDES_H

#include "preload/opencl/source/build_options.h"
#include "preload/opencl/source/recipe.h"

/* A quick test that is never false for a program that includes something. */
bool includes_possible(const struct recipe_text *text, const struct build_option *options);

/* Fills the recipe's text and headers, and renames the files of -include in `options`. Returns as
 * recipe_create does. */
int includes_gather(const struct recipe_request *request, struct build_option *options,
                    struct arena *arena, struct recipe *recipe, struct error *error);

#endif
