/* Data on its way between the program, the journal and the server. */
#include "common/random.h"
#include "tests/layer/rig.h"

static void count_from(cl_int *items, size_t count, cl_int first)
{
    for (size_t i = 0; i < count; i++)
        items[i] = first + (cl_int)i;
}

static void frames(struct rig *rig, cl_bool blocking)
{
    cl_int items[ITEMS];
    for (int round = 0; round < rig_count; round++) {
        cl_event written, launched;
        count_from(items, ITEMS, round);
        OK(clEnqueueWriteBuffer(rig->queue, rig->data, blocking, 0, BYTES, items, 0, NULL,
                                &written));
        if (blocking)
            memset(items, 0, BYTES);
        rig_launch(rig->queue, rig->add, rig->data, 7, &launched);
        rig_expect_added(rig->queue, rig->data, round + 7);
        OK(clReleaseEvent(written));
        OK(clReleaseEvent(launched));
    }
}

static void frames_with_blocking_write(struct rig *rig)
{
    frames(rig, CL_TRUE);
}

static void frames_with_queued_write(struct rig *rig)
{
    frames(rig, CL_FALSE);
}

static void hundreds_of_launches(struct rig *rig)
{
    for (int round = 0; round < rig_count; round++) {
        for (int i = 0; i < 100; i++)
            rig_launch(rig->queue, rig->add, rig->data, i, NULL);
        OK(clFinish(rig->queue));
    }
    rig_expect_added(rig->queue, rig->data, rig_count * 4950);
}

static void read_feeds_write(struct rig *rig)
{
    cl_int items[ITEMS] = {0};
    cl_mem other = rig_buffer(rig, 0, BYTES, NULL);
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clEnqueueReadBuffer(rig->queue, rig->data, CL_FALSE, 0, BYTES, items, 0, NULL, NULL));
    OK(clEnqueueWriteBuffer(rig->queue, other, CL_TRUE, 0, BYTES, items, 0, NULL, NULL));
    EXPECT(items[5] == 6);
    rig_launch(rig->queue, rig->add, other, 2, NULL);
    rig_expect_added(rig->queue, other, 3);
    OK(clReleaseMemObject(other));
}

/* Not promised by the specification, but programs for shared-memory devices rely on it. */
static void host_memory_without_maps(struct rig *rig)
{
    static _Alignas(4096) cl_int items[ITEMS];
    cl_mem lent = rig_buffer(rig, CL_MEM_USE_HOST_PTR, BYTES, items);
    for (cl_int round = 0; round < 3; round++) {
        count_from(items, ITEMS, round * 100);
        rig_launch(rig->queue, rig->add, rig->data, 0, NULL);
        if (round == 2)
            OK(clEnqueueMigrateMemObjects(rig->queue, 1, &lent, 0, 0, NULL, NULL));
        rig_launch(rig->queue, rig->add, lent, 1, NULL);
        OK(clFinish(rig->queue));
        EXPECT(items[ITEMS - 1] == round * 100 + ITEMS);
    }
    OK(clReleaseMemObject(lent));
}

static void constant_host_memory(struct rig *rig)
{
    static const _Alignas(4096) cl_int table[ITEMS] = {5};
    cl_program program = rig_build(rig,
                                   "kernel void look(global int *data, global int *table) { "
                                   "data[get_global_id(0)] += *table; }",
                                   NULL);
    cl_kernel look = clCreateKernel(program, "look", NULL);
    cl_mem lent = rig_buffer(rig, CL_MEM_USE_HOST_PTR, BYTES, (void *)table);
    OK(clSetKernelArg(look, 0, sizeof rig->data, &rig->data));
    OK(clSetKernelArg(look, 1, sizeof lent, &lent));
    OK(clEnqueueNDRangeKernel(rig->queue, look, 1, NULL, &(size_t){ITEMS}, &(size_t){16}, 0, NULL,
                              NULL));
    rig_expect_added(rig->queue, rig->data, 5);
    OK(clReleaseMemObject(lent));
    OK(clReleaseKernel(look));
    OK(clReleaseProgram(program));
}

static void scattered_writes(struct rig *rig)
{
    enum {
        COUNT = 4000
    };
    static cl_int items[COUNT];
    count_from(items, COUNT, 0);
    cl_mem sparse = rig_buffer(rig, 0, sizeof items, NULL);
    for (size_t i = 0; i < COUNT; i += i < ITEMS ? 1 : 2)
        OK(clEnqueueWriteBuffer(rig->queue, sparse, CL_FALSE, i * sizeof *items, sizeof *items,
                                &items[i], 0, NULL, NULL));
    OK(clFinish(rig->queue));
    rig_launch(rig->queue, rig->add, sparse, 4, NULL);
    rig_expect_added(rig->queue, sparse, 4);
    OK(clReleaseMemObject(sparse));
}

static void part_of_a_result(struct rig *rig)
{
    cl_mem large = rig_buffer(rig, 0, 8 * MIB, NULL);
    OK(clEnqueueCopyBuffer(rig->queue, rig->data, large, 0, 0, BYTES, 0, NULL, NULL));
    rig_launch(rig->queue, rig->add, large, 4, NULL);
    rig_expect_added(rig->queue, large, 4);
    OK(clReleaseMemObject(large));
}

/* With a small journal the checkpoint that the map forces does not fit in memory. */
static void large_checkpoint(struct rig *rig)
{
    const size_t size = 40 * MIB, count = size / sizeof(cl_int);
    AUTO_FREE cl_int *items = malloc(size);
    count_from(items, count, 0);
    cl_mem large = rig_buffer(rig, CL_MEM_COPY_HOST_PTR, size, items);
    OK(clSetKernelArg(rig->add, 0, sizeof large, &large));
    OK(clSetKernelArg(rig->add, 1, sizeof(cl_int), &(cl_int){9}));
    OK(clEnqueueNDRangeKernel(rig->queue, rig->add, 1, NULL, &count, &(size_t){16}, 0, NULL, NULL));
    cl_int *mapped =
        clEnqueueMapBuffer(rig->queue, large, CL_TRUE, CL_MAP_READ, 0, size, 0, NULL, NULL, NULL);
    count_from(items, count, 9);
    EXPECT(mapped && memcmp(mapped, items, size) == 0);
    OK(clEnqueueUnmapMemObject(rig->queue, large, mapped, 0, NULL, NULL));
    OK(clReleaseMemObject(large));
}

/* The test takes the server away at the pause; the report then shows how much was left to replay.
 */
static void long_history(struct rig *rig)
{
    AUTO_FREE char *filler = calloc(1, 64 * KIB);
    cl_mem sink = rig_buffer(rig, 0, 64 * KIB, NULL);
    for (int round = 0; round < rig_count; round++) {
        rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
        OK(clEnqueueWriteBuffer(rig->queue, sink, CL_FALSE, 0, 64 * KIB, filler, 0, NULL, NULL));
        OK(clFinish(rig->queue));
    }
    rig_pause();
    rig_expect_added(rig->queue, rig->data, rig_count);
    OK(clReleaseMemObject(sink));
}

static cl_mem queue_write_and_add(struct rig *rig, cl_int *items, cl_int first, int launches)
{
    cl_mem buffer = rig_buffer(rig, 0, BYTES, NULL);
    count_from(items, ITEMS, first);
    rig_launch(rig->queue, rig->add, rig->data, 0, NULL);
    OK(clEnqueueWriteBuffer(rig->queue, buffer, CL_FALSE, 0, BYTES, items, 0, NULL, NULL));
    while (launches-- > 0)
        rig_launch(rig->queue, rig->add, buffer, 1, NULL);
    return buffer;
}

/* Each way in which a queued write's memory may lawfully change before the server is lost. */
static void written_memory_is_reused(struct rig *rig)
{
    cl_int items[ITEMS];
    cl_mem read_over = queue_write_and_add(rig, items, 1000, 1);
    OK(clEnqueueReadBuffer(rig->queue, read_over, CL_TRUE, 0, BYTES, items, 0, NULL, NULL));

    cl_mem finished = queue_write_and_add(rig, items, 2000, 1);
    OK(clFinish(rig->queue));

    /* So many launches that the write has been sent. */
    cl_mem overtaken = queue_write_and_add(rig, items, 3000, 300);
    OK(clEnqueueWriteBuffer(rig->queue, rig->data, CL_TRUE, 0, sizeof(cl_int), &(cl_int){0}, 0,
                            NULL, NULL));
    memset(items, 0, BYTES);
    OK(clFinish(rig->queue));

    rig_pause();
    rig_expect_added(rig->queue, read_over, 1001);
    rig_expect_added(rig->queue, finished, 2001);
    rig_expect_added(rig->queue, overtaken, 3300);
    OK(clReleaseMemObject(read_over));
    OK(clReleaseMemObject(finished));
    OK(clReleaseMemObject(overtaken));
}

/* The first write follows no launch, and so goes through the local copy; the others do not. */
static void same_large_frame(struct rig *rig)
{
    const size_t size = 6 * MIB;
    AUTO_FREE uint64_t *input = malloc(size);
    AUTO_FREE uint64_t *output = malloc(size);
    for (uint64_t i = 0, state = 1; i < size / sizeof *input; i++)
        input[i] = random_next(&state);
    cl_mem large = rig_buffer(rig, 0, size, NULL);
    for (int round = 0; round < rig_count; round++) {
        if (round > 0)
            rig_launch(rig->queue, rig->add, rig->data, 0, NULL);
        OK(clEnqueueWriteBuffer(rig->queue, large, CL_FALSE, 0, size, input, 0, NULL, NULL));
        rig_launch(rig->queue, rig->add, large, 0, NULL);
        OK(clEnqueueReadBuffer(rig->queue, large, CL_TRUE, 0, size, output, 0, NULL, NULL));
        EXPECT(memcmp(input, output, size) == 0);
    }
    OK(clReleaseMemObject(large));
}

/* PoCL itself gets this wrong: it reads the freed sampler. */
static void sampler_is_released_early(struct rig *rig)
{
    const char *source =
        "kernel void dawdle(volatile global int *data, int n) { while (n--) data[255] += 0; }"
        "kernel void look(global int *data, read_only image2d_t image, sampler_t sampler) {"
        "  *data = read_imagei(image, sampler, (int2)(5, 0)).x; }";
    cl_program program = rig_build(rig, source, NULL);
    cl_kernel dawdle = clCreateKernel(program, "dawdle", NULL);
    cl_kernel look = clCreateKernel(program, "look", NULL);
    cl_mem image = clCreateImage(
        rig->context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_SIGNED_INT32},
        &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 1},
        (cl_int[4]){42}, NULL);
    cl_sampler edge =
        clCreateSampler(rig->context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    rig_launch(rig->queue, dawdle, rig->data, 100000, NULL);
    OK(clSetKernelArg(look, 0, sizeof rig->data, &rig->data));
    OK(clSetKernelArg(look, 1, sizeof image, &image));
    OK(clSetKernelArg(look, 2, sizeof edge, &edge));
    OK(clEnqueueNDRangeKernel(rig->queue, look, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    OK(clReleaseSampler(edge));
    cl_int seen;
    OK(clEnqueueReadBuffer(rig->queue, rig->data, CL_TRUE, 0, sizeof seen, &seen, 0, NULL, NULL));
    EXPECT(seen == 42);
    OK(clReleaseMemObject(image));
    OK(clReleaseKernel(look));
    OK(clReleaseKernel(dawdle));
    OK(clReleaseProgram(program));
}

static void two_devices(struct rig *rig)
{
    EXPECT(rig->device != rig->second_device);
    cl_command_queue queues[] = {rig->queue,
                                 clCreateCommandQueue(rig->context, rig->second_device, 0, NULL)};
    for (int round = 0; round < 8; round++) {
        cl_event event;
        rig_launch(queues[round % 2], rig->add, rig->data, round, &event);
        OK(clEnqueueBarrierWithWaitList(queues[1 - round % 2], 1, &event, NULL));
        OK(round == 5 ? clWaitForEvents(1, &event) : clFlush(queues[round % 2]));
        OK(clReleaseEvent(event));
        if (round == 5)
            rig_pause();
    }
    rig_expect_added(queues[1], rig->data, 28);
    OK(clReleaseCommandQueue(queues[1]));
}

static void prints(struct rig *rig)
{
    cl_program program =
        rig_build(rig,
                  "kernel void say(global int *data, int n) {"
                  "  if (get_global_id(0) == 3) printf(\"kernel %d\\n\", data[3] + n); }",
                  NULL);
    cl_kernel say = clCreateKernel(program, "say", NULL);
    for (cl_int round = 0; round < 2; round++) {
        rig_launch(rig->queue, rig->add, rig->data, 10, NULL);
        rig_launch(rig->queue, say, rig->data, round, NULL);
        OK(clFinish(rig->queue));
        if (round == 0)
            rig_pause();
    }
    rig_expect_added(rig->queue, rig->data, 20);
    OK(clReleaseKernel(say));
    OK(clReleaseProgram(program));
}

static void prints_before_a_blocking_write_returns(struct rig *rig)
{
    cl_program program = rig_build(
        rig,
        "kernel void say(global int *data, int n) { if (!get_global_id(0)) printf(\"%d\\n\", n); }",
        NULL);
    rig_launch_once(rig, program, "say", 7);
    OK(clEnqueueWriteBuffer(rig->queue, rig->data, CL_TRUE, 0, 1, "", 0, NULL, NULL));
    puts("written");
    fflush(stdout);
    OK(clFinish(rig->queue));
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(frames_with_blocking_write),
        SCENARIO(frames_with_queued_write),
        SCENARIO(hundreds_of_launches),
        SCENARIO(read_feeds_write),
        SCENARIO(host_memory_without_maps),
        SCENARIO(constant_host_memory),
        SCENARIO(scattered_writes),
        SCENARIO(part_of_a_result),
        SCENARIO(large_checkpoint),
        SCENARIO(long_history),
        SCENARIO(written_memory_is_reused),
        SCENARIO(same_large_frame),
        SCENARIO(sampler_is_released_early),
        SCENARIO(two_devices),
        SCENARIO(prints),
        SCENARIO(prints_before_a_blocking_write_returns),
    };
    return rig_main(scenarios, ARRAY_SIZE(scenarios), argc, argv);
}
