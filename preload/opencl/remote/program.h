/* Programs. Each build makes a new program on the server, which takes the place of the last. */
#ifndef PRELOAD_OPENCL_REMOTE_PROGRAM_H
#define PRELOAD_OPENCL_REMOTE_PROGRAM_H

#include "preload/opencl/remote/device.h"
#include "preload/opencl/remote/ledger.h"

enum program_origin {
    PROGRAM_SOURCE,
    PROGRAM_IL,
    PROGRAM_BINARIES,
    PROGRAM_LINKED
};

struct _cl_program {
    struct object object;
    enum program_origin origin;
    struct device_list devices;
    struct recipe_text text;        /* source, with a NUL after it, or IL */
    struct recipe_text specialized; /* the IL with the constants that were set, if any were */
    ProtobufCBinaryData *binaries;  /* as given, in the order of `devices` */
    size_t kernel_count;            /* of live kernel objects */
    bool may_print;

    /* The last build. */
    struct device_list built_for;
    char *options;
    bool hides_parameters; /* it had options, but not -cl-kernel-arg-info */
    char *refusal;         /* why it was never sent, or NULL */
    struct inquiry build;
    struct inquiry built_binaries;
};

/* Returns NULL when out of memory. */
cl_program program_create(cl_context context, enum program_origin origin,
                          const struct device_list *devices);

/* Waits, without the lock, until the inquiry, which is one of a program's, is closed. */
void program_await(cl_program program, struct inquiry *inquiry);

/* Waits for the last build, and returns its outcome, or NULL if there is none. */
const Wire__Built *program_built(cl_program program);

/* The same, but NULL unless it gave an executable. */
const Wire__Built *program_executable(cl_program program);

/* Of the last build, which must have ended. */
cl_program_binary_type program_binary_type(cl_program program, cl_device_id device);

void program_forget_build(cl_program program);

#endif
