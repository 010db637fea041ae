/* The program's OpenCL programs. The local driver builds them all; we note how, as a recipe. */
#ifndef PRELOAD_OPENCL_LAYER_PROGRAM_H
#define PRELOAD_OPENCL_LAYER_PROGRAM_H

#include <stdatomic.h>

#include "preload/opencl/source/recipe.h"
#include "preload/opencl/state/object.h"
#include "preload/opencl/state/reason.h"

struct build;
struct context;

struct program {
    struct object object;
    struct context *context;
    atomic_uint kernel_count;

    /* What it was created from: a text, or a binary's recipe, or neither for this reason. */
    struct recipe_text text;
    bool is_il;
    struct recipe *from_binary;
    _Atomic enum reason obstacle;

    struct build *build; /* the latest, or NULL; under the context's lock */
};

extern const struct object_class program_class;

/* Returns a new reference to the latest build, or NULL. */
struct build *program_build(struct program *program);

/* Records a program that `create`, which has the form of clCreateProgramWithIL, makes. */
cl_program program_create_with_il(__typeof__(clCreateProgramWithIL) *create, cl_context context,
                                  const void *il, size_t size, cl_int *error);

/* Records `handle` as made by `build`, which it takes over. For clLinkProgram. */
cl_program program_adopt_linked(cl_program handle, cl_context context, struct build *build,
                                cl_int *error);

#endif
