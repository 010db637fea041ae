/* Programs whose host code counts on what their device has told it, or on what it lets pass. */
#include "common/clock.h"
#include "tests/layer/rig.h"

#define MANY 65536
#define WEIGHTS_SIZE (9 * MIB)

static cl_kernel kernel_of(const struct rig *rig, const char *source, const char *options)
{
    cl_program program = rig_build(rig, source, options);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    OK(clReleaseProgram(program));
    return kernel;
}

/* Releases the kernel, and returns the second item of the rig's data. */
static cl_int run_once(const struct rig *rig, cl_kernel kernel, size_t global, const size_t *local)
{
    cl_int items[2];
    OK(clSetKernelArg(kernel, 0, sizeof rig->data, &rig->data));
    OK(clEnqueueNDRangeKernel(rig->queue, kernel, 1, NULL, &global, local, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(rig->queue, rig->data, CL_TRUE, 0, sizeof items, items, 0, NULL, NULL));
    OK(clReleaseKernel(kernel));
    return items[1];
}

static void kernels_see_the_listed_extensions(struct rig *rig)
{
    static const char *const names[] = {"cl_khr_command_buffer", "cl_intel_subgroups"};
    char listed[8192];
    OK(clGetDeviceInfo(rig->device, CL_DEVICE_EXTENSIONS, sizeof listed, listed, NULL));
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        char source[256];
        snprintf(source, sizeof source,
                 "kernel void k(global int *o) { o[1] = 0;\n#ifdef %s\no[1] = 1;\n#endif\n}",
                 names[i]);
        EXPECT(!run_once(rig, kernel_of(rig, source, NULL), 1, NULL) || strstr(listed, names[i]));
    }
}

static void kernels_see_the_listed_version(struct rig *rig)
{
    char version[256];
    OK(clGetDeviceInfo(rig->device, CL_DEVICE_VERSION, sizeof version, version, NULL));
    cl_kernel kernel =
        kernel_of(rig, "kernel void k(global int *o) { o[1] = __OPENCL_VERSION__; }", NULL);
    printf("%.10s %d\n", version, run_once(rig, kernel, 1, NULL));
}

static const char group_size[] = "kernel void k(global int *o) { o[1] = get_local_size(0); }";

static void free_size_keeps_within_the_limit(struct rig *rig)
{
    size_t limit;
    cl_kernel kernel = kernel_of(rig, group_size, NULL);
    OK(clGetKernelWorkGroupInfo(kernel, rig->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit,
                                &limit, NULL));
    EXPECT((size_t)run_once(rig, kernel, MANY, NULL) <= limit);
}

static void free_size_is_the_suggested_one(struct rig *rig)
{
    cl_int (*suggest)(cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *,
                      size_t *) =
        clGetExtensionFunctionAddressForPlatform(rig->platform,
                                                 "clGetKernelSuggestedLocalWorkSizeKHR");
    size_t suggested;
    cl_kernel kernel = kernel_of(rig, group_size, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof rig->data, &rig->data));
    OK(suggest(rig->queue, kernel, 1, NULL, &(size_t){MANY}, &suggested));
    EXPECT((size_t)run_once(rig, kernel, MANY, NULL) == suggested);
}

static void sub_groups_are_the_counted_ones(struct rig *rig)
{
    size_t group = 64, count;
    cl_kernel kernel = kernel_of(rig,
                                 "kernel void k(global int *o) {\n"
                                 "#ifdef EOFFLOAD_SUB_GROUP\no[1] = 64 / EOFFLOAD_SUB_GROUP;\n"
                                 "#else\no[1] = get_num_sub_groups();\n#endif\n}",
                                 "-cl-std=CL3.0");
    OK(clGetKernelSubGroupInfo(kernel, rig->device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE,
                               sizeof group, &group, sizeof count, &count, NULL));
    EXPECT((size_t)run_once(rig, kernel, group, &group) == count);
}

/* A marker that the local driver runs comes before, and a map after, a launch that it may not. */
static void times_are_in_order(struct rig *rig)
{
    cl_command_queue queue =
        clCreateCommandQueue(rig->context, rig->device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_event events[4];
    uint64_t began_ns = clock_now_ns();
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &events[0]));
    rig_launch(queue, rig->add, rig->data, 1, &events[1]);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &events[2]));
    OK(clFinish(queue));
    usleep(100000);
    void *mapped = clEnqueueMapBuffer(queue, rig->data, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL,
                                      &events[3], NULL);
    OK(clEnqueueUnmapMemObject(queue, rig->data, mapped, 0, NULL, NULL));
    OK(clFinish(queue));

    cl_ulong first = rig_time(events[0], CL_PROFILING_COMMAND_END), last = first;
    for (cl_profiling_info i = CL_PROFILING_COMMAND_QUEUED; i < CL_PROFILING_COMMAND_END; i++)
        EXPECT(rig_time(events[1], i) <= rig_time(events[1], i + 1));
    for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
        EXPECT(rig_time(events[i], CL_PROFILING_COMMAND_END) >= last);
        last = rig_time(events[i], CL_PROFILING_COMMAND_END);
        OK(clReleaseEvent(events[i]));
    }
    EXPECT(last - first <= clock_now_ns() - began_ns);
    OK(clReleaseCommandQueue(queue));
}

/* Every third launch is local. */
static void launch_on_either_side(const struct rig *rig, cl_kernel kernel, cl_mem data, int round)
{
    cl_event unset = round % 3 == 2 ? clCreateUserEvent(rig->context, NULL) : NULL;
    rig_launch(rig->queue, kernel, data, 1, NULL);
    if (unset) {
        OK(clSetUserEventStatus(unset, CL_COMPLETE));
        OK(clReleaseEvent(unset));
    }
}

static void count_in(const struct rig *rig, cl_kernel kernel, cl_mem_flags flags, int first_round)
{
    cl_int items[ITEMS];
    for (cl_int i = 0; i < ITEMS; i++)
        items[i] = i;
    bool is_given = flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR);
    cl_mem data = rig_buffer(rig, flags, BYTES, is_given ? items : NULL);
    if (!is_given)
        OK(clEnqueueWriteBuffer(rig->queue, data, CL_TRUE, 0, BYTES, items, 0, NULL, NULL));
    for (int round = 0; round < 7; round++) {
        launch_on_either_side(rig, kernel, data, first_round + round);
        if (round % 2)
            rig_expect_added(rig->queue, data, round + 1);
    }
    rig_expect_added(rig->queue, data, 7);
    OK(clReleaseMemObject(data));
}

static void writes_to_read_only_memory_are_kept(struct rig *rig)
{
    cl_kernel through_const = kernel_of(rig,
                                        "kernel void k(global const int *data, int n) {"
                                        " ((global int *)data)[get_global_id(0)] += n; }",
                                        NULL);
    for (int first_round = 0; first_round < 3; first_round++) {
        count_in(rig, rig->add, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, first_round);
        count_in(rig, rig->add, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, first_round);
        count_in(rig, rig->add, CL_MEM_READ_ONLY, first_round);
        count_in(rig, through_const, CL_MEM_READ_WRITE, first_round);
    }
    OK(clReleaseKernel(through_const));
}

/* The server's copy is current when a local launch is the first to write. */
static void a_late_write_to_read_only_memory_is_kept(struct rig *rig)
{
    cl_int items[ITEMS];
    OK(clEnqueueReadBuffer(rig->queue, rig->data, CL_TRUE, 0, BYTES, items, 0, NULL, NULL));
    cl_mem data = rig_buffer(rig, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, BYTES, items);
    rig_launch(rig->queue, rig->add, data, 0, NULL);
    launch_on_either_side(rig, rig->add, data, 2);
    launch_on_either_side(rig, rig->add, data, 0);
    rig_expect_added(rig->queue, data, 2);
    OK(clReleaseMemObject(data));
}

static void unchanged_weights(struct rig *rig)
{
    AUTO_FREE cl_int *values = malloc(WEIGHTS_SIZE);
    for (size_t i = 0; i < WEIGHTS_SIZE / sizeof *values; i++)
        values[i] = (cl_int)(i * i * 2654435761u) + 1;
    cl_mem weights = rig_buffer(rig, CL_MEM_READ_ONLY, WEIGHTS_SIZE, NULL);
    OK(clEnqueueWriteBuffer(rig->queue, weights, CL_TRUE, 0, WEIGHTS_SIZE, values, 0, NULL, NULL));
    cl_kernel kernel = kernel_of(rig,
                                 "kernel void k(global int *data, int n, global int *weights) {"
                                 " data[get_global_id(0)] += weights[0]; }",
                                 NULL);
    OK(clSetKernelArg(kernel, 2, sizeof weights, &weights));
    for (int round = 0; round < 12; round++)
        launch_on_either_side(rig, kernel, rig->data, round);
    rig_expect_added(rig->queue, rig->data, 12);
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(weights));
}

static void a_stored_address_stays_valid(struct rig *rig)
{
    cl_mem notes = rig_buffer(rig, 0, BYTES, NULL);
    cl_kernel note = kernel_of(
        rig, "kernel void k(global ulong *notes, int n, global int *p) { *notes = (ulong)p; }",
        NULL);
    cl_kernel use = kernel_of(rig,
                              "kernel void k(global ulong *notes, int n) {"
                              " ((global int *)*notes)[get_global_id(0)] += n; }",
                              NULL);
    OK(clSetKernelArg(note, 2, sizeof rig->data, &rig->data));
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clFinish(rig->queue));
    rig_launch(rig->queue, note, notes, 0, NULL);
    rig_launch(rig->queue, use, notes, 10, NULL);
    rig_launch(rig->queue, rig->add, rig->data, 100, NULL);
    rig_expect_added(rig->queue, rig->data, 111);
    OK(clReleaseKernel(note));
    OK(clReleaseKernel(use));
    OK(clReleaseMemObject(notes));
}

/* As OpenCV's filters do, with vector loads whose last lanes are then thrown away. */
static void reads_just_past_a_buffer(struct rig *rig)
{
    const char *source = "kernel void k(global volatile uchar *all, int end) { all[end + 1]; }";
    cl_kernel kernel = kernel_of(rig, source, "-w");
    cl_mem buffers[40];
    for (size_t i = 0; i < ARRAY_SIZE(buffers); i++) {
        cl_int size = (cl_int)(4 * KIB * (75 + 13 * i));
        buffers[i] = rig_buffer(rig, 0, (size_t)size, NULL);
        rig_launch(rig->queue, kernel, buffers[i], size, NULL);
        OK(clFinish(rig->queue));
    }
    for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
        OK(clReleaseMemObject(buffers[i]));
    OK(clReleaseKernel(kernel));
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(kernels_see_the_listed_extensions),
        SCENARIO(kernels_see_the_listed_version),
        SCENARIO(free_size_keeps_within_the_limit),
        SCENARIO(free_size_is_the_suggested_one),
        SCENARIO(sub_groups_are_the_counted_ones),
        SCENARIO(times_are_in_order),
        SCENARIO(writes_to_read_only_memory_are_kept),
        SCENARIO(a_late_write_to_read_only_memory_is_kept),
        SCENARIO(unchanged_weights),
        SCENARIO(a_stored_address_stays_valid),
        SCENARIO(reads_just_past_a_buffer),
    };
    return rig_main(scenarios, ARRAY_SIZE(scenarios), argc, argv);
}
