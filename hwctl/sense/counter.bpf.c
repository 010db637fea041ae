/*
 * Follows a process tree on raw tracepoints: its calls, and how many of its tasks want a CPU and
 * have one. A task is known by the address of its task_struct, and nothing inside that is read, so
 * the kernel needs no type information.
 */
#include "hwctl/sense/counter_shared.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

/* The kernel lends its tracing helpers only to programs under a licence that suits the GPL. */
char licence[] SEC("license") = "Dual MIT/GPL";

/* Of the kernel's task states. */
#define UNINTERRUPTIBLE 0x02
#define DEAD 0x80

enum state {
    BLOCKED,
    STALLED, /* blocked, but only because the machine is busy */
    QUEUED,
    RUNNING
};

struct task {
    __u64 blocked_at_ns, blocked_for_ns;
    __u64 asleep_ns, progress_ns; /* the totals, when the task blocked */
    __u32 slot;                   /* of its latest call; CALL_SLOT_COUNT before the first */
    __u16 state, is_exiting;
};

const volatile struct counter_setup setup;
struct counter_totals totals;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, COUNTER_MOST_TASKS);
    __type(key, __u64);
    __type(value, struct task);
} tasks SEC(".maps");

/* For each CPU apart, or threads that make the same call would fight over its counter. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64[CALL_SLOT_COUNT]);
} calls SEC(".maps");

static __always_inline struct task *find(__u64 address)
{
    return bpf_map_lookup_elem(&tasks, &address);
}

/* The verifier must see an index cut to size, so the compiler may not drop that. */
static __always_inline __u32 bounded(__u32 slot)
{
    return *(volatile __u32 *)&slot % CALL_SLOT_COUNT;
}

/* Before its first call, a task is still being set up. */
static __always_inline enum call_kind kind_of_call(const struct task *task)
{
    return task->slot < CALL_SLOT_COUNT ? setup.kinds[bounded(task->slot)] : CALL_MANAGES;
}

static __always_inline void count(__u32 slot)
{
    __u32 only = 0;
    __u64 *counters = bpf_map_lookup_elem(&calls, &only);
    if (counters && slot < CALL_SLOT_COUNT)
        __sync_fetch_and_add(&counters[bounded(slot)], 1);
}

/* Tracing programs may take no lock. Two CPUs that come here within nanoseconds of each other both
 * book the time before, which the loader bounds by the run's length. */
static __always_inline void set_state(struct task *task, enum state state)
{
    __u64 now_ns = bpf_ktime_get_ns(), before_ns = totals.changed_ns;
    totals.changed_ns = now_ns;
    __s64 runnable = totals.runnable, running = totals.running, stalled = totals.stalled;
    __sync_fetch_and_add(&totals.runnable, (state >= QUEUED) - (task->state >= QUEUED));
    __sync_fetch_and_add(&totals.stalled, (state == STALLED) - (task->state == STALLED));
    __sync_fetch_and_add(&totals.running, (state == RUNNING) - (task->state == RUNNING));

    __u64 span_ns = before_ns && now_ns > before_ns ? now_ns - before_ns : 0;
    if (runnable <= 0 && stalled <= 0) {
        __sync_fetch_and_add(&totals.asleep_ns, span_ns);
    } else if (running > 0) {
        __u64 wanted = runnable < setup.cpus ? runnable : setup.cpus;
        __sync_fetch_and_add(&totals.on_cpu_ns, span_ns * running);
        __sync_fetch_and_add(&totals.progress_ns,
                             running < wanted ? span_ns * running / wanted : span_ns);
    }
    if (state == BLOCKED) {
        task->blocked_at_ns = now_ns;
        task->asleep_ns = totals.asleep_ns;
        task->progress_ns = totals.progress_ns;
    }
    task->state = state;
}

static __always_inline int adopt(__u64 address, enum state state)
{
    struct task fresh = {.slot = CALL_SLOT_COUNT};
    bpf_map_update_elem(&tasks, &address, &fresh, BPF_ANY);
    struct task *task = find(address);
    if (task)
        set_state(task, state);
    else
        __sync_fetch_and_add(&totals.lost_tasks, 1);
    return 0;
}

/* The program's first exec makes it the root of the tree, and is its first call. */
SEC("raw_tp/sched_process_exec")
int on_exec(void *unused)
{
    struct bpf_pidns_info ids = {0};
    bpf_get_ns_current_pid_tgid(setup.namespace_device, setup.namespace_inode, &ids, sizeof ids);
    if (ids.tgid != setup.program || find(bpf_get_current_task()))
        return 0;
    count(setup.exec_slot);
    return adopt(bpf_get_current_task(), RUNNING);
}

/* (parent, child), for threads too. */
SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *context)
{
    return find(context->args[0]) ? adopt(context->args[1], QUEUED) : 0;
}

/* It still has its memory to free, so it is followed until it leaves its CPU. */
SEC("raw_tp/sched_process_exit")
int on_task_exit(struct bpf_raw_tracepoint_args *context)
{
    struct task *task = find(context->args[0]);
    if (task)
        task->is_exiting = 1;
    return 0;
}

/* (registers, number). A call is counted when its task makes the next, which proves that it
 * returned. */
SEC("raw_tp/sys_enter")
int on_call(struct bpf_raw_tracepoint_args *context)
{
    struct task *task = find(bpf_get_current_task());
    if (!task)
        return 0;
    count(task->slot);
    if (task->blocked_for_ns > totals.longest_sleep_ns)
        totals.longest_sleep_ns = task->blocked_for_ns;
    task->blocked_for_ns = 0;

    __u32 word = 0;
    bpf_probe_read_kernel(&word, sizeof word, (void *)(context->args[0] + setup.abi_offset));
    task->slot = call_slot((word & setup.abi_mask) == setup.abi_value, context->args[1]);
    return 0;
}

SEC("raw_tp/sched_waking")
int on_waking(struct bpf_raw_tracepoint_args *context)
{
    struct task *task = find(context->args[0]);
    if (!task || task->state >= QUEUED)
        return 0;
    _Bool has_slept = task->state == BLOCKED && kind_of_call(task) == CALL_SLEEPS;
    _Bool is_alone = totals.runnable <= 0;
    task->blocked_for_ns = has_slept ? bpf_ktime_get_ns() - task->blocked_at_ns : 0;
    set_state(task, QUEUED);
    /* The others finished within this sleep, so it set the pace even while they queued. */
    __s64 unbooked_ns = task->blocked_for_ns - (totals.asleep_ns - task->asleep_ns) -
                        (totals.progress_ns - task->progress_ns);
    if (has_slept && is_alone && unbooked_ns > 0)
        __sync_fetch_and_add(&totals.asleep_ns, unbooked_ns);
    return 0;
}

static __always_inline int switch_tasks(__u64 from, __u64 to, _Bool blocks,
                                        _Bool is_uninterruptible, _Bool may_be_dead)
{
    struct task *task = find(from);
    if (task && blocks && task->is_exiting && may_be_dead) {
        set_state(task, BLOCKED);
        bpf_map_delete_elem(&tasks, &from);
    } else if (task) {
        _Bool stalls =
            is_uninterruptible && (task->is_exiting || kind_of_call(task) == CALL_MANAGES);
        set_state(task, !blocks ? QUEUED : stalls ? STALLED : BLOCKED);
    }
    task = find(to);
    if (task) {
        /* A task that comes back without being woken was in the queue all along. */
        _Bool never_slept = task->state == BLOCKED;
        set_state(task, RUNNING);
        if (never_slept && task->asleep_ns < totals.asleep_ns)
            totals.asleep_ns = task->asleep_ns;
    }
    return 0;
}

/* (preempted in the kernel, from, to, the state of from) */
SEC("raw_tp/sched_switch")
int on_switch(struct bpf_raw_tracepoint_args *context)
{
    __u64 state = context->args[3];
    return switch_tasks(context->args[1], context->args[2], !context->args[0] && state,
                        state & UNINTERRUPTIBLE, state & DEAD);
}

/* Before Linux 5.18 there is no state, so a task that loses its CPU outside the kernel seems to
 * block until it comes back. */
SEC("raw_tp/sched_switch")
int on_stateless_switch(struct bpf_raw_tracepoint_args *context)
{
    return switch_tasks(context->args[1], context->args[2], !context->args[0], 0, 1);
}
