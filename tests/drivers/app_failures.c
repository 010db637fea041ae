/* Programs under which something fails: the local driver, through quirks.c, or the server. */
#include "tests/layer/rig.h"

#include <stdatomic.h>
#include <sys/socket.h>

#define REFUSED CL_MEM_OBJECT_ALLOCATION_FAILURE
#define PACKED (1 << 20)
#define REOPENED 128

static void refuse(const char *kind)
{
    /* The variable is there from the start, so its text can change while threads read the rest. */
    static char setting[32] = "QUIRK_REFUSE=";
    if (!getenv("QUIRK_REFUSE"))
        putenv(setting);
    snprintf(strchr(setting, '=') + 1, sizeof setting - strlen("QUIRK_REFUSE="), "%s", kind);
}

static cl_int read_first(const struct rig *rig, cl_mem data, cl_int *item)
{
    return clEnqueueReadBuffer(rig->queue, data, CL_TRUE, 0, sizeof *item, item, 0, NULL, NULL);
}

static void CL_CALLBACK note_status(UNUSED cl_event event, cl_int status, void *data)
{
    *(atomic_int *)data = status;
}

/* Needs a server that is away, so that the launch is held and then runs here. */
static void a_refused_launch_fails_what_depends_on_it(struct rig *rig)
{
    cl_command_queue other = clCreateCommandQueue(rig->context, rig->device, 0, NULL);
    cl_mem copy = rig_buffer(rig, 0, BYTES, NULL);
    cl_event events[5];
    cl_int item;
    refuse("launch");
    rig_launch(rig->queue, rig->add, rig->data, 1, &events[0]);
    OK(clEnqueueMarkerWithWaitList(rig->queue, 0, NULL, &events[1]));
    OK(clEnqueueCopyBuffer(other, rig->data, copy, 0, 0, BYTES, 0, NULL, &events[2]));
    OK(clEnqueueReadBuffer(other, copy, CL_FALSE, 0, sizeof item, &item, 0, NULL, &events[3]));
    OK(clEnqueueBarrierWithWaitList(other, 0, NULL, &events[4]));
    for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
        static atomic_int heard;
        heard = 1;
        OK(clSetEventCallback(events[i], CL_COMPLETE, note_status, &heard));
        EXPECT(clWaitForEvents(1, &events[i]) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        while (heard == 1)
            usleep(1000);
        EXPECT(rig_status(events[i]) < 0 && heard < 0);
        OK(clReleaseEvent(events[i]));
    }
    refuse("");
    EXPECT(clFinish(rig->queue) == REFUSED);
    EXPECT(read_first(rig, rig->data, &item) == REFUSED && read_first(rig, copy, &item) == REFUSED);
    cl_int error;
    EXPECT(!clEnqueueMapBuffer(rig->queue, copy, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL,
                               &error) &&
           error == REFUSED);

    /* As natively, the program may try again. */
    rig_launch(rig->queue, rig->add, rig->data, 2, NULL);
    OK(clEnqueueCopyBuffer(rig->queue, rig->data, copy, 0, 0, BYTES, 0, NULL, NULL));
    rig_expect_added(rig->queue, copy, 2);
    rig_expect_added(other, rig->data, 2);
    OK(clReleaseMemObject(copy));
    OK(clReleaseCommandQueue(other));
}

static void refused_results_are_kept(struct rig *rig)
{
    cl_int error;
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clFinish(rig->queue));
    refuse("write");
    for (int i = 0; i < 2; i++)
        EXPECT(!clEnqueueMapBuffer(rig->queue, rig->data, i == 0, CL_MAP_WRITE, 0, BYTES, 0, NULL,
                                   NULL, &error) &&
               error == REFUSED);
    rig_pause();
    refuse("");
    rig_launch(rig->queue, rig->add, rig->data, 2, NULL);
    rig_expect_added(rig->queue, rig->data, 3);
}

static void a_refused_replay_gives_errors(struct rig *rig)
{
    cl_int item;
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clFinish(rig->queue));
    refuse("launch");
    rig_pause();
    EXPECT(read_first(rig, rig->data, &item) == REFUSED);
    refuse("");
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    EXPECT(read_first(rig, rig->data, &item) == REFUSED);
    OK(clEnqueueWriteBuffer(rig->queue, rig->data, CL_TRUE, 0, sizeof item, &(cl_int){7}, 0, NULL,
                            NULL));
    EXPECT(read_first(rig, rig->data, &item) == CL_SUCCESS && item == 7);
}

/* Builds k, and launches it over `size` items with the rig's data and two new buffers. */
static void launch_with_two(const struct rig *rig, const char *source, size_t size, cl_mem two[2])
{
    cl_program program = rig_build(rig, source, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof rig->data, &rig->data));
    for (cl_uint i = 0; i < 2; i++) {
        two[i] = rig_buffer(rig, 0, PACKED * sizeof(cl_int), NULL);
        OK(clSetKernelArg(kernel, i + 1, sizeof two[i], &two[i]));
    }
    OK(clEnqueueNDRangeKernel(rig->queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
}

static void release_two(cl_mem two[2])
{
    OK(clReleaseMemObject(two[0]));
    OK(clReleaseMemObject(two[1]));
}

/* The server fills the slots from the other end, which is as right as any order. */
static void one_outcome_of_atomics(struct rig *rig)
{
    static cl_int keys[PACKED], values[PACKED];
    cl_mem two[2];
    launch_with_two(rig,
                    "kernel void k(global int *count, global int *keys, global int *values) {\n"
                    "int i = get_global_id(0), slot = atomic_inc(count);\n"
                    "#ifdef EOFFLOAD_WHERE\nslot = get_global_size(0) - 1 - slot;\n#endif\n"
                    "keys[slot] = i; values[slot] = 3 * i; }",
                    PACKED, two);
    OK(clEnqueueReadBuffer(rig->queue, two[0], CL_TRUE, 0, sizeof keys, keys, 0, NULL, NULL));
    rig_pause();
    OK(clEnqueueReadBuffer(rig->queue, two[1], CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    for (size_t i = 0; i < PACKED; i++)
        EXPECT(values[i] == 3 * keys[i]);
    release_two(two);
}

/* Reads one output before the pause, and prints how reading the other goes after it. */
static void differ_by_side(struct rig *rig, const char *source)
{
    cl_mem two[2];
    cl_int item, again;
    launch_with_two(rig, source, 1, two);
    OK(read_first(rig, two[0], &item));
    rig_pause();
    EXPECT(read_first(rig, two[0], &again) == CL_SUCCESS && again == item);
    printf("%d\n", read_first(rig, two[1], &item));
    rig_expect_added(rig->queue, rig->data, 0);
    release_two(two);
}

#define BY_SIDE(type)                                                                       \
    "kernel void k(constant int *in, global " type " *a, global " type " *b) { *a = *b =\n" \
    "#ifdef EOFFLOAD_WHERE\n1 +\n#endif\n*in; }"

static void integers_differ_by_side(struct rig *rig)
{
    differ_by_side(rig, BY_SIDE("int"));
}

static void floats_differ_by_side(struct rig *rig)
{
    differ_by_side(rig, BY_SIDE("float"));
}

static void unwritten_bytes_contradict_nothing(struct rig *rig)
{
    cl_mem two[2];
    cl_int items[ITEMS];
    launch_with_two(
        rig, "kernel void k(constant int *in, global int *a, global int *b) { *a = 5; }", 1, two);
    OK(clEnqueueReadBuffer(rig->queue, two[0], CL_TRUE, 0, BYTES, items, 0, NULL, NULL));
    rig_pause();
    EXPECT(read_first(rig, two[0], items) == CL_SUCCESS && items[0] == 5);
    release_two(two);
}

static atomic_int destructors;

static void CL_CALLBACK finish_queue(UNUSED cl_mem memory, void *data)
{
    const struct rig *rig = data;
    OK(clEnqueueMarkerWithWaitList(rig->queue, 0, NULL, NULL));
    destructors++;
}

/* One is released behind a local launch, so by the driver's thread; one behind a remote launch. */
static void destructors_call_opencl(struct rig *rig)
{
    cl_program program = rig_build(rig,
                                   "kernel void slow(global uint *p, int n) { uint x = *p;"
                                   " while (n--) x = x * x + n; p[get_global_id(0)] = x; }",
                                   NULL);
    cl_kernel slow = clCreateKernel(program, "slow", NULL);
    for (int is_remote = 0; is_remote < 2; is_remote++) {
        cl_mem doomed = rig_buffer(rig, 0, BYTES, NULL);
        OK(clSetMemObjectDestructorCallback(doomed, finish_queue, rig));
        cl_event unset = is_remote ? NULL : clCreateUserEvent(rig->context, NULL);
        rig_launch(rig->queue, slow, doomed, 1000000, NULL);
        if (unset) {
            OK(clSetUserEventStatus(unset, CL_COMPLETE));
            OK(clReleaseEvent(unset));
        }
        OK(clReleaseMemObject(doomed));
        rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
        rig_expect_added(rig->queue, rig->data, is_remote + 1);
    }
    while (destructors < 2)
        usleep(1000);
    OK(clReleaseKernel(slow));
    OK(clReleaseProgram(program));
}

/* Its new sockets take every number that ours had, and must be left alone. */
static void descriptors_are_closed(struct rig *rig)
{
    int pairs[REOPENED][2];
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clFinish(rig->queue));
    closefrom(STDERR_FILENO + 1);
    for (size_t i = 0; i < REOPENED; i++) {
        EXPECT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pairs[i]) == 0);
        EXPECT(write(pairs[i][0], "a", 1) == 1 && write(pairs[i][1], "b", 1) == 1);
    }
    usleep(600000);
    rig_launch(rig->queue, rig->add, rig->data, 2, NULL);
    rig_expect_added(rig->queue, rig->data, 3);
    for (size_t i = 0; i < 2 * REOPENED; i++) {
        char bytes[2];
        EXPECT(read(pairs[i / 2][i % 2], bytes, sizeof bytes) == 1);
        EXPECT(read(pairs[i / 2][i % 2], bytes, sizeof bytes) < 0);
    }
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(a_refused_launch_fails_what_depends_on_it),
        SCENARIO(refused_results_are_kept),
        SCENARIO(a_refused_replay_gives_errors),
        SCENARIO(one_outcome_of_atomics),
        SCENARIO(integers_differ_by_side),
        SCENARIO(floats_differ_by_side),
        SCENARIO(unwritten_bytes_contradict_nothing),
        SCENARIO(destructors_call_opencl),
        SCENARIO(descriptors_are_closed),
    };
    refuse("");
    return rig_main(scenarios, ARRAY_SIZE(scenarios), argc, argv);
}
