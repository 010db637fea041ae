/* For ordinary OpenCL programs that run one named scenario and exit with 1 on a wrong result. */
#ifndef TESTS_LAYER_RIG_H
#define TESTS_LAYER_RIG_H

#include "common/macros.h"
#include "preload/opencl/api/opencl.h"

#include <stdbool.h>

#define ITEMS 256
#define BYTES (ITEMS * sizeof(cl_int))

#define EXPECT(condition) rig_expect(condition, #condition, __FILE__, __LINE__)
#define OK(call) EXPECT((call) == CL_SUCCESS)

struct rig {
    cl_platform_id platform;
    cl_device_id device;
    cl_device_id second_device; /* the same, where the platform has only one */
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel add; /* add(data, n) adds n to each item */
    cl_mem data;   /* ITEMS integers, at first 0, 1, 2... */
};

struct scenario {
    const char *name;
    void (*run)(struct rig *rig);
    bool opens_rig_itself;
};

#define SCENARIO(function)         \
    {                              \
#function, function, false \
    }

/* The number after the scenario's name, or 1. */
extern int rig_count;

void rig_expect(bool holds, const char *text, const char *file, int line);

/* Runs the scenario that argv[1] names. */
int rig_main(const struct scenario *scenarios, size_t count, int argc, char **argv);

void rig_open(struct rig *rig);
void rig_close(struct rig *rig);

cl_program rig_build(const struct rig *rig, const char *source, const char *options);
cl_ulong rig_time(cl_event event, cl_profiling_info name);
cl_mem rig_buffer(const struct rig *rig, cl_mem_flags flags, size_t size, void *host);

/* Launches a kernel that takes a buffer and an integer, over ITEMS items. */
void rig_launch(cl_command_queue queue, cl_kernel kernel, cl_mem data, cl_int number,
                cl_event *event);

/* Launches the program's kernel `name` once on the rig's data, and releases both. */
void rig_launch_once(const struct rig *rig, cl_program program, const char *name, cl_int number);

/* Reads the buffer, and expects item i to be i + `added`. */
void rig_expect_added(cl_command_queue queue, cl_mem data, cl_int added);

cl_int rig_status(cl_event event);

/* Prints "paused", and waits for a line on standard input, or for its end. */
void rig_pause(void);

#endif
