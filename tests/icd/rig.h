/* What the app_* programs share. They are ordinary OpenCL programs, run with server devices. */
#ifndef TESTS_ICD_RIG_H
#define TESTS_ICD_RIG_H

#include "preload/opencl/api/opencl.h"
#include "tests/unit.h"

#include <stdbool.h>

#define assert_ok(call) assert_int_equal(call, CL_SUCCESS)

/* Yields the answer to a query: ASK(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS). */
#define ASK(type, function, ...)                                            \
    __extension__({                                                         \
        type answer_;                                                       \
        size_t size_;                                                       \
        assert_ok(function(__VA_ARGS__, sizeof answer_, &answer_, &size_)); \
        assert_int_equal(size_, sizeof answer_);                            \
        answer_;                                                            \
    })

/* `add(data, amount)` adds to each int. The queue is in order, with profiling. */
extern struct rig {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel add;
} rig;

/* For cmocka_run_group_tests. */
int rig_open(void **state);
int rig_close(void **state);

cl_command_queue rig_queue(cl_command_queue_properties flags);
cl_program rig_source(const char *source);
cl_kernel rig_kernel(cl_program program, const char *name);
cl_mem rig_buffer(cl_mem_flags flags, size_t size, void *host);
cl_event rig_user_event(void);

/* Enqueues `add` on one int. `after` and `event` may be NULL. */
void rig_add(cl_command_queue queue, cl_mem data, cl_int amount, cl_event after, cl_event *event);

/* Reads the first int. */
cl_int rig_peek(cl_command_queue queue, cl_mem data);

cl_int rig_status(cl_event event);

/* Returns malloc'd random bytes. */
uint8_t *rig_noise(size_t size, uint64_t seed);

void rig_assert_holds(cl_mem buffer, const void *expected, size_t size);

#endif
