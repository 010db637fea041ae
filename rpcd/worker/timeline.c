#include "rpcd/worker/timeline.h"

#include "common/clock.h"
#include "rpcd/worker/allocate.h"
#include "rpcd/worker/context.h"
#include "rpcd/worker/memory.h"

#define MOST_STAGED_BYTES (16 * MIB)
#define MOST_TIMES 4096
#define TELL_WORKING_NS (250 * NS_PER_MS)

void timeline_init(struct timeline *timeline)
{
    timeline->ring = allocate(TIMELINE_CAPACITY, sizeof *timeline->ring);
    timeline->times = allocate(MOST_TIMES, sizeof *timeline->times);
    wire__progress__init(&timeline->progress);
    timeline->progress.times = allocate(MOST_TIMES, sizeof *timeline->progress.times);
}

void timeline_destroy(struct timeline *timeline)
{
    object_release(timeline->queue);
    free(timeline->ring);
    free(timeline->times);
    free(timeline->progress.times);
}

static struct work *work_at(const struct timeline *timeline, size_t position)
{
    return &timeline->ring[(timeline->oldest + position) % TIMELINE_CAPACITY];
}

Wire__Progress *timeline_take_progress(struct timeline *timeline)
{
    Wire__Progress *progress = &timeline->progress;
    for (size_t i = 0; i < timeline->time_count; i++)
        progress->times[i] = &timeline->times[i];
    progress->n_times = timeline->time_count;
    progress->kernel_ns = timeline->kernel_ns;
    progress->now_ns = clock_now_ns();
    timeline->time_count = 0;
    timeline->kernel_ns = 0;
    return progress;
}

static uint64_t device_time(cl_event event, cl_profiling_info name)
{
    cl_ulong time = 0;
    clGetEventProfilingInfo(event, name, sizeof time, &time, NULL);
    return time;
}

/* The device's clock was read after ours, so each command gives a lower bound of the offset between
 * them. Keeping the greatest also keeps the times of one queue in order. */
static uint64_t clock_offset(struct queue *queue, const struct work *work, uint64_t queued)
{
    uint64_t bound = work->profiled_at_ns - queued;
    if (!queue->knows_clock || (int64_t)(bound - queue->clock_offset) > 0)
        queue->clock_offset = bound;
    queue->knows_clock = true;
    return queue->clock_offset;
}

static void note_times(struct session *session, const struct work *work)
{
    struct timeline *timeline = &session->timeline;
    if (timeline->time_count == MOST_TIMES) {
        Wire__Reply reply = WIRE__REPLY__INIT;
        reply.kind_case = WIRE__REPLY__KIND_PROGRESS;
        reply.progress = timeline_take_progress(timeline);
        peer_send(session->peer, &reply);
    }
    /* Drivers leave stamps at 0. Such a one is taken from the next, or for the end from the last.
     */
    uint64_t stamps[4];
    for (cl_uint i = ARRAY_SIZE(stamps); i-- > 0;) {
        stamps[i] = device_time(work->event, CL_PROFILING_COMMAND_QUEUED + i);
        if (!stamps[i] && i + 1 < ARRAY_SIZE(stamps))
            stamps[i] = stamps[i + 1];
    }
    uint64_t offset = stamps[0] ? clock_offset(timeline->queue, work, stamps[0]) : 0;
    uint64_t earliest = work->profiled_at_ns;
    for (size_t i = 0; i < ARRAY_SIZE(stamps); i++)
        stamps[i] = earliest = stamps[i] ? MAX(stamps[i] + offset, earliest) : earliest;
    Wire__Times *times = &timeline->times[timeline->time_count++];
    wire__times__init(times);
    times->sequence = work->sequence;
    times->queued = stamps[0];
    times->submitted = stamps[1];
    times->started = stamps[2];
    times->ended = stamps[3];
}

static void enter_driver(struct timeline *timeline)
{
    if (timeline->first_suspect)
        timeline->held_since_ns = clock_now_ns();
}

void timeline_leave_driver(struct timeline *timeline)
{
    timeline->held_since_ns = 0;
}

static void tell_working(struct timeline *timeline)
{
    uint64_t now_ns = clock_now_ns();
    if (now_ns - timeline->told_working_ns < TELL_WORKING_NS)
        return;
    timeline->told_working_ns = now_ns;
    control_send(WORKER_CONTROL_FD, &(struct report){.kind = REPORT_WORKING}, sizeof(struct report),
                 -1);
}

static cl_int outcome_of(cl_event event)
{
    cl_int status = CL_OUT_OF_RESOURCES;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status;
}

/* Returns whether it succeeded. */
static bool retire(struct session *session, struct work *work, bool wait_failed)
{
    cl_int status = outcome_of(work->event);
    if (status > CL_COMPLETE && !wait_failed && clWaitForEvents(1, &work->event) == CL_SUCCESS)
        status = CL_COMPLETE;
    if (status != CL_COMPLETE) {
        error_format(&session->cause, "the command failed on the server's device");
        session_report_failure(session, work->sequence, status < 0 ? status : CL_OUT_OF_RESOURCES);
    } else if (work->profiled_at_ns) {
        note_times(session, work);
    }
    if (status == CL_COMPLETE && work->is_launch) {
        uint64_t started = device_time(work->event, CL_PROFILING_COMMAND_START);
        uint64_t ended = device_time(work->event, CL_PROFILING_COMMAND_END);
        session->timeline.kernel_ns += started && ended > started ? ended - started : 0;
        tell_working(&session->timeline);
    }
    clReleaseEvent(work->event);
    free(work->staging);
    session->timeline.staged_bytes -= work->staging_size;
    return status == CL_COMPLETE;
}

static void update_suspects(struct timeline *timeline)
{
    size_t position = 0;
    while (position < timeline->count && !work_at(timeline, position)->is_launch)
        position++;
    timeline->first_suspect =
        position < timeline->count ? work_at(timeline, position)->sequence : 0;
}

static void retire_oldest(struct session *session, size_t count)
{
    struct timeline *timeline = &session->timeline;
    timeline_flush(timeline);
    peer_step_away(session->peer);
    enter_driver(timeline);
    bool wait_failed = clWaitForEvents(1, &work_at(timeline, count - 1)->event) != CL_SUCCESS;
    timeline_leave_driver(timeline);
    peer_come_back(session->peer);
    bool all_well = true;
    for (size_t i = 0; i < count; i++)
        all_well &= retire(session, work_at(timeline, i), wait_failed);
    timeline->oldest = (timeline->oldest + count) % TIMELINE_CAPACITY;
    timeline->count -= count;
    update_suspects(timeline);
    /* What a failed kernel wrote is not known, nor what the commands after it made of that. */
    if (!all_well)
        memory_spoil_all(session);
}

void timeline_finish(struct session *session)
{
    if (session->timeline.count > 0)
        retire_oldest(session, session->timeline.count);
    session->timeline.first_suspect = 0;
    session->released_bytes = 0;
}

cl_int timeline_begin(struct session *session, struct queue **queue)
{
    struct timeline *timeline = &session->timeline;
    cl_int code = session_find(session, session->command->queue, OBJECT_QUEUE, queue);
    if (code != CL_SUCCESS)
        return code;
    if (*queue != timeline->queue) {
        timeline_finish(session);
        object_release(timeline->queue);
        timeline->queue = object_retain(*queue);
    }
    if (timeline->staged_bytes > MOST_STAGED_BYTES)
        timeline_finish(session);
    timeline->begun_ns = session->command->profile ? clock_now_ns() : 0;
    return CL_SUCCESS;
}

void timeline_suspect(struct session *session)
{
    struct timeline *timeline = &session->timeline;
    timeline->last_suspect = session->command->sequence;
    if (timeline->first_suspect == 0)
        timeline->first_suspect = session->command->sequence;
    enter_driver(timeline);
}

void timeline_add_chore(struct session *session, struct work work)
{
    struct timeline *timeline = &session->timeline;
    work.sequence = session->command->sequence;
    *work_at(timeline, timeline->count++) = work;
    timeline->staged_bytes += work.staging_size;
    timeline->unflushed = true;
    /* Half, so that the device has work while more is read. */
    if (timeline->count == TIMELINE_CAPACITY)
        retire_oldest(session, TIMELINE_CAPACITY / 2);
}

void timeline_add(struct session *session, struct work work)
{
    work.profiled_at_ns = session->timeline.begun_ns;
    timeline_add_chore(session, work);
}

void timeline_flush(struct timeline *timeline)
{
    if (!timeline->unflushed)
        return;
    enter_driver(timeline);
    clFlush(timeline->queue->handle);
    timeline_leave_driver(timeline);
    timeline->unflushed = false;
}
