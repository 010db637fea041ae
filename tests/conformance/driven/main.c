/* One buffer that every launch advances, and the ways to wait for it. */
#include "tests/conformance/driven/driven.h"

#include <stdatomic.h>
#include <stdbool.h>

#define COUNT 16384

static const char source[] =
    "kernel void advance(global uint *state, uint salt, uint spins, ulong stray)\n"
    "{\n"
    "    size_t i = get_global_id(0);\n"
    "    state[i] = state[i] * 5 + salt;\n"
    "    if (i > 0)\n"
    "        return;\n"
    "#ifdef EOFFLOAD_WHERE\n"
    "    volatile uint sink = 0;\n"
    "    for (uint spin = 0; spin < spins; spin++)\n"
    "        for (uint j = 0; j < 1000000; j++)\n"
    "            sink += j;\n"
    "    if (stray)\n"
    "        *(volatile global int *)stray = 1;\n"
    "#endif\n"
    "}\n"
    "kernel void noise(global uint *values, uint salt)\n"
    "{\n"
    "    uint value = ((uint)get_global_id(0) + salt) * 2654435761u;\n"
    "    values[get_global_id(0)] = (value ^ value >> 15) * 2246822519u;\n"
    "}\n"
    "kernel void drag(uint turns)\n"
    "{\n"
    "#ifndef EOFFLOAD_WHERE\n"
    "    for (volatile uint turn = 0; turn < turns;)\n"
    "        turn++;\n"
    "#endif\n"
    "}\n"
    "kernel void locate(global int *where)\n"
    "{\n"
    "#ifdef EOFFLOAD_WHERE\n"
    "    *where = 1;\n"
    "#endif\n"
    "}\n";

struct setup setup;
cl_command_queue queue;
cl_event last_event;
const char *verdict;

static cl_kernel kernel;
static cl_mem state;

static cl_uint expected[COUNT], salt;
static atomic_uint callbacks_fired;
static unsigned callbacks_set;

static void CL_CALLBACK count_callback(UNUSED cl_event event, UNUSED cl_int status,
                                       UNUSED void *data)
{
    callbacks_fired++;
}

struct launch {
    size_t size;
    cl_uint spins;
    cl_ulong stray;
};

static cl_int launch(struct launch how, cl_event *event)
{
    salt++;
    for (size_t i = 0; i < how.size; i++)
        expected[i] = expected[i] * 5 + salt;
    CHECK(clSetKernelArg(kernel, 0, sizeof state, &state));
    CHECK(clSetKernelArg(kernel, 1, sizeof salt, &salt));
    CHECK(clSetKernelArg(kernel, 2, sizeof how.spins, &how.spins));
    CHECK(clSetKernelArg(kernel, 3, sizeof how.stray, &how.stray));
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &how.size, &(size_t){GROUP}, 0, NULL,
                                  event);
}

static cl_int launch_with_callback(struct launch how)
{
    cl_event event;
    cl_int code = launch(how, &event);
    if (code != CL_SUCCESS)
        return code;
    if (last_event)
        CHECK(clReleaseEvent(last_event));
    last_event = event;
    callbacks_set++;
    return clSetEventCallback(event, CL_COMPLETE, count_callback, NULL);
}

static cl_int do_launch(unsigned count)
{
    cl_int code = CL_SUCCESS;
    while (count-- > 0 && code == CL_SUCCESS)
        code = launch_with_callback((struct launch){.size = COUNT});
    return code;
}

/* Small launches with no events, and a finish after every hundred. */
static cl_int do_stream(unsigned count)
{
    cl_int code = CL_SUCCESS;
    while (count-- > 0 && code == CL_SUCCESS) {
        code = launch((struct launch){.size = GROUP}, NULL);
        if (code == CL_SUCCESS && count % 100 == 0)
            code = clFinish(queue);
    }
    return code;
}

/* Each write is followed by a launch, so the data must go where the kernel runs. */
static cl_int do_write(unsigned count)
{
    cl_int code = CL_SUCCESS;
    while (count-- > 0 && code == CL_SUCCESS) {
        for (cl_uint i = 0; i < COUNT / 2; i++)
            expected[i] = (i + salt) * 2654435761u;
        code = clEnqueueWriteBuffer(queue, state, CL_TRUE, 0, sizeof expected / 2, expected, 0,
                                    NULL, NULL);
        if (code == CL_SUCCESS)
            code = launch((struct launch){.size = COUNT}, NULL);
    }
    return code;
}

/* Slow on the server only. */
static cl_int do_spin(unsigned millions)
{
    return launch_with_callback((struct launch){.size = COUNT, .spins = millions});
}

/* Writes through a stray pointer on the server only. */
static cl_int do_crash(UNUSED unsigned count)
{
    return launch_with_callback((struct launch){.size = COUNT, .stray = 8});
}

/* A launch of so many work-items that is slow here only, and so worth offloading. */
static cl_int do_drag(unsigned items)
{
    cl_int code;
    cl_kernel drag = clCreateKernel(setup.program, "drag", &code);
    if (!drag)
        return code;
    CHECK(clSetKernelArg(drag, 0, sizeof(cl_uint), &(cl_uint){1000000}));
    code =
        clEnqueueNDRangeKernel(queue, drag, 1, NULL, &(size_t){items}, &(size_t){1}, 0, NULL, NULL);
    CHECK(clReleaseKernel(drag));
    return code;
}

static cl_int do_where(UNUSED unsigned count)
{
    cl_int code, on_server = 0;
    cl_mem where =
        clCreateBuffer(setup.context, CL_MEM_COPY_HOST_PTR, sizeof on_server, &on_server, &code);
    if (code != CL_SUCCESS)
        return code;
    /* A kernel of its own: with one that gives other results by side, a replay spoils them all. */
    cl_kernel locate = clCreateKernel(setup.program, "locate", &code);
    if (locate)
        CHECK(clSetKernelArg(locate, 0, sizeof where, &where));
    if (code == CL_SUCCESS)
        code = launch((struct launch){.size = COUNT}, NULL);
    if (code == CL_SUCCESS)
        code = clEnqueueTask(queue, locate, 0, NULL, NULL);
    if (locate)
        CHECK(clReleaseKernel(locate));
    if (code == CL_SUCCESS)
        code = clEnqueueReadBuffer(queue, where, CL_TRUE, 0, sizeof on_server, &on_server, 0, NULL,
                                   NULL);
    verdict = on_server ? "server" : "local";
    CHECK(clReleaseMemObject(where));
    return code;
}

static void judge(const void *actual)
{
    verdict = memcmp(actual, expected, sizeof expected) == 0 ? "ok" : "wrong";
}

static cl_int do_read(UNUSED unsigned count)
{
    static cl_uint actual[COUNT];
    memset(actual, 0, sizeof actual);
    cl_int code =
        clEnqueueReadBuffer(queue, state, CL_TRUE, 0, sizeof actual, actual, 0, NULL, NULL);
    judge(actual);
    return code;
}

static cl_int do_map(UNUSED unsigned count)
{
    cl_int code;
    void *actual = clEnqueueMapBuffer(queue, state, CL_TRUE, CL_MAP_READ, 0, sizeof expected, 0,
                                      NULL, NULL, &code);
    if (code != CL_SUCCESS)
        return code;
    judge(actual);
    return clEnqueueUnmapMemObject(queue, state, actual, 0, NULL, NULL);
}

/* Waits for a frame that has another behind it, which on a server never ends. */
static cl_int do_frames(UNUSED unsigned count)
{
    static cl_uint actual[COUNT], right[COUNT];
    cl_event read;
    CHECK(launch((struct launch){.size = COUNT}, NULL));
    memcpy(right, expected, sizeof right);
    CHECK(clEnqueueReadBuffer(queue, state, CL_FALSE, 0, sizeof actual, actual, 0, NULL, &read));
    CHECK(launch((struct launch){.size = COUNT, .spins = 1000000}, NULL));
    cl_int code = clWaitForEvents(1, &read);
    verdict = memcmp(actual, right, sizeof right) == 0 ? "ok" : "wrong";
    CHECK(clReleaseEvent(read));
    return code;
}

static cl_int do_flush(UNUSED unsigned count)
{
    return clFlush(queue);
}

static cl_int do_finish(UNUSED unsigned count)
{
    return clFinish(queue);
}

static cl_int do_wait(UNUSED unsigned count)
{
    return clWaitForEvents(1, &last_event);
}

static cl_int do_poll(UNUSED unsigned count)
{
    cl_int status;
    for (clFlush(queue);; usleep(1000)) {
        CHECK(clGetEventInfo(last_event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                             NULL));
        if (status <= CL_COMPLETE)
            return status;
    }
}

static cl_int do_callbacks(UNUSED unsigned count)
{
    for (clFlush(queue); callbacks_fired < callbacks_set;)
        usleep(1000);
    verdict = callbacks_fired == callbacks_set ? "ok" : "wrong";
    return CL_SUCCESS;
}

static const struct order *find_order(const struct order *orders, const char *name)
{
    while (orders->name && strcmp(orders->name, name) != 0)
        orders++;
    return orders->name ? orders : NULL;
}

static void obey(char *line)
{
    static const struct order orders[] = {
        {"launch", do_launch},       {"stream", do_stream},
        {"write", do_write},         {"spin", do_spin},
        {"crash", do_crash},         {"where", do_where},
        {"read", do_read},           {"map", do_map},
        {"flush", do_flush},         {"finish", do_finish},
        {"wait", do_wait},           {"poll", do_poll},
        {"callbacks", do_callbacks}, {"drag", do_drag},
        {"frames", do_frames},       {0},
    };
    size_t length = strcspn(line, " \n");
    unsigned count = line[length] == ' ' ? (unsigned)strtoul(line + length, NULL, 10) : 1;
    line[length] = '\0';
    setup_describe("%s", line);
    const struct order *order = find_order(orders, line);
    if (!order && !(order = find_order(side_orders, line)))
        give_up(EXIT_USAGE, "no such command");
    verdict = "ok";
    cl_int code = order->run(count);
    if (code == CL_SUCCESS)
        puts(verdict);
    else
        printf("error %d\n", code);
    fflush(stdout);
}

int main(void)
{
    cl_int code;
    setup = setup_create(source);
    queue = clCreateCommandQueue(setup.context, setup.device, 0, &code);
    check_code(code, "clCreateCommandQueue");
    kernel = clCreateKernel(setup.program, "advance", &code);
    check_code(code, "clCreateKernel");
    for (cl_uint i = 0; i < COUNT; i++)
        expected[i] = i * 2654435761u;
    state = clCreateBuffer(setup.context, CL_MEM_COPY_HOST_PTR, sizeof expected, expected, &code);
    check_code(code, "clCreateBuffer");

    for (char line[64]; fgets(line, sizeof line, stdin);)
        obey(line);

    clFinish(queue); /* fails after a loss with server devices */
    if (last_event)
        CHECK(clReleaseEvent(last_event));
    CHECK(clReleaseMemObject(state));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseCommandQueue(queue));
    setup_release(&setup);
    if (callbacks_fired > callbacks_set)
        give_up(EXIT_WRONG, "a callback fired twice");
    return 0;
}
