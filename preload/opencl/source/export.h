/* A recipe as a server is to build it. */
#ifndef PRELOAD_OPENCL_SOURCE_EXPORT_H
#define PRELOAD_OPENCL_SOURCE_EXPORT_H

#include "preload/opencl/source/recipe.h"

/*
 * Returns a new recipe in which the directives of `prelude` come before all else, and `options`
 * follow the program's; or NULL without memory. Line numbers stay. Each header's name gets a hash
 * of them all, as some drivers' caches look only at the program's own text. Not for a link.
 */
struct recipe *recipe_export(const struct recipe *recipe, const char *prelude, const char *options);

#endif
