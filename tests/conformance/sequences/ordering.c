/* Puts commands in order, and waits for them, in all the ways that OpenCL has. */
#include "tests/conformance/sequences/world.h"

#define POLL_US 200

struct watch *watch_create(struct world *world)
{
    if (world->watch_count == MOST_WATCHES)
        give_up(EXIT_USAGE, "too many steps for one sequence");
    struct watch *watch = &world->watches[world->watch_count++];
    watch->calls = 0;
    watch->is_plain = world->is_plain;
    watch->status = CL_COMPLETE;
    return watch;
}

static void CL_CALLBACK on_completion(cl_event event, cl_int status, void *data)
{
    struct watch *watch = data;
    cl_int queried = status;
    if (!watch->is_plain)
        CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof queried, &queried,
                             NULL));
    if (queried != status)
        give_up(EXIT_WRONG, "a callback got status %d for an event with %d", status, queried);
    watch->status = status;
    watch->calls++;
}

static struct watch *watch_event(struct world *world, cl_event event)
{
    struct watch *watch = watch_create(world);
    CHECK(clSetEventCallback(event, CL_COMPLETE, on_completion, watch));
    return watch;
}

static void watch_await(struct watch *watch)
{
    while (watch->calls == 0)
        usleep(POLL_US);
    check_code(watch->status, "a callback");
}

void watches_check(struct world *world)
{
    for (size_t i = 0; i < world->watch_count; i++)
        watch_await(&world->watches[i]);
    for (size_t i = 0; i < world->watch_count; i++) {
        if (world->watches[i].calls != 1)
            give_up(EXIT_WRONG, "a callback fired %u times", world->watches[i].calls);
    }
    world->watch_count = 0;
}

static void *set_gate(void *gate)
{
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clReleaseEvent(gate));
    return NULL;
}

static void *set_gate_soon(void *gate)
{
    usleep(POLL_US);
    return set_gate(gate);
}

void gate_close(struct world *world)
{
    cl_int code;
    gate_open(world);
    world->gate = clCreateUserEvent(world->setup.context, &code);
    check_code(code, "clCreateUserEvent");
    world->gate_is_fresh = true;
}

void gate_open(struct world *world)
{
    if (world->has_opener)
        pthread_join(world->opener, NULL);
    world->has_opener = world->gate_is_fresh = false;
    if (world->gate)
        set_gate(TAKE(world->gate));
}

/* Call before anything that waits. Sometimes another thread opens the gate during the wait. */
static void prepare_to_wait(struct world *world)
{
    if (!world->gate)
        return;
    if (one_in(world, 2)) {
        gate_open(world);
        return;
    }
    if (pthread_create(&world->opener, NULL, set_gate_soon, TAKE(world->gate)) != 0)
        abort();
    world->has_opener = true;
    world->gate_is_fresh = false;
}

void history_clear(struct history *history)
{
    if (history->event)
        CHECK(clReleaseEvent(history->event));
    *history = (struct history){0};
}

static cl_event history_event(struct history *history)
{
    if (!history->event)
        CHECK(clEnqueueMarkerWithWaitList(history->queue, 0, NULL, &history->event));
    return history->event;
}

static void poll_event(cl_event event)
{
    for (cl_int status;; usleep(POLL_US)) {
        CHECK(
            clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
        check_code(status, "an event's status");
        if (status == CL_COMPLETE)
            return;
    }
}

void history_await(struct world *world, struct history *history)
{
    if (!history->queue)
        return;
    prepare_to_wait(world);
    size_t way = pick(world, 5);
    cl_event event = way == 0 ? NULL : history_event(history);
    if (way == 0) {
        CHECK(clFinish(history->queue));
    } else if (way <= 2) {
        CHECK(clWaitForEvents(1, &event));
    } else {
        CHECK(clFlush(history->queue));
        if (way == 3)
            poll_event(event);
        else
            watch_await(watch_event(world, event));
    }
    history_clear(history);
}

static bool is_in_order(const struct world *world, cl_command_queue queue)
{
    return queue != world->queues[QUEUE_COUNT - 1];
}

static void follow(struct world *world, struct order *order, struct history *history)
{
    if (!history || !history->queue)
        return;
    bool is_same_queue = history->queue == order->queue;
    if (is_same_queue && is_in_order(world, order->queue) && !one_in(world, 8))
        return;
    if (is_same_queue && one_in(world, 4)) {
        CHECK(clEnqueueBarrierWithWaitList(order->queue, 0, NULL, NULL));
        return;
    }
    order->waits[order->wait_count++] = history_event(history);
    if (!is_same_queue)
        CHECK(clFlush(history->queue));
}

struct order order_begin(struct world *world, struct history *first, struct history *second,
                         bool may_block)
{
    struct order order = {.queue = world->queue,
                          .touched = {first, second != first ? second : NULL}};
    order.blocking = may_block && one_in(world, 3);
    order.wants_event = one_in(world, 3);
    follow(world, &order, order.touched[0]);
    follow(world, &order, order.touched[1]);
    if (order.blocking)
        prepare_to_wait(world);
    if (world->gate_is_fresh)
        order.waits[order.wait_count++] = world->gate;
    world->gate_is_fresh = false;
    return order;
}

void order_end(struct world *world, struct order *order)
{
    for (size_t i = 0; i < ARRAY_SIZE(order->touched) && order->touched[i]; i++) {
        history_clear(order->touched[i]);
        *order->touched[i] = (struct history){order->queue, order->event};
        if (order->event)
            CHECK(clRetainEvent(order->event));
    }
    if (order->event && one_in(world, 6))
        watch_event(world, order->event);
    if (order->event)
        CHECK(clReleaseEvent(order->event));
}
