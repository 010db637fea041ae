/* Programs. Each build makes a new program on the server, which takes the place of the last. */
#ifndef PRELOAD_OPENCL_ICD_PROGRAM_H
#define PRELOAD_OPENCL_ICD_PROGRAM_H

#include <stdatomic.h>

#include "preload/opencl/icd/device.h"
#include "preload/opencl/source/recipe.h"

struct build;
struct remote_program;

enum program_origin {
    PROGRAM_SOURCE,
    PROGRAM_IL,
    PROGRAM_BINARIES,
    PROGRAM_LINKED
};

/* One build, from its start. */
struct attempt {
    device_set devices;
    char *options;         /* NULL where the program was only loaded */
    bool hides_parameters; /* it had options, but not -cl-kernel-arg-info */
    char *refusal;         /* why it was never sent, or NULL */
    struct recipe *source; /* as the program gave it, where that is known */
    struct build *build;
    struct remote_program *answered; /* keeps `built`, whichever server has the build now */
    const Wire__Built *built;
};

struct _cl_program {
    struct handle handle;
    enum program_origin origin;
    struct device_list devices;
    struct recipe_text text;      /* source, with a NUL after it, or IL */
    struct recipe_text *binaries; /* as given, in the order of `devices` */
    atomic_size_t kernel_count;   /* of live kernel objects */

    /* Under the lock. */
    struct recipe_text specialized; /* the IL with the constants that were set, if any were */
    struct attempt last;
    device_set building;
};

/* Returns NULL when out of memory. */
cl_program icd_program_create(cl_context context, enum program_origin origin,
                              const struct device_list *devices);

void attempt_free(struct attempt *attempt);

/* The rest are about the last build, and need the lock or a kernel of it. */

/* Where the device comes in its lists, or -1. */
int program_position(cl_program program, cl_device_id device);

/* Its outcome, or NULL unless it gave an executable. */
const Wire__Built *program_executable(cl_program program);

cl_program_binary_type program_binary_type(cl_program program, cl_device_id device);

#endif
