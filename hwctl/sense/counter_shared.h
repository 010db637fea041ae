/* What counter.bpf.c and its loader share. Every field has one size on all architectures. */
#ifndef HWCTL_SENSE_COUNTER_SHARED_H
#define HWCTL_SENSE_COUNTER_SHARED_H

#include <linux/types.h>

#define COUNTER_MOST_TASKS 16384

/* 32-bit Arm numbers cacheflush and set_tls from here. */
#define CALL_ARM_PRIVATE_BASE 0xf0000

/* The 64-bit ABI's slots come first. Within an ABI, the ordinary calls sit at their own numbers. */
enum {
    CALL_SLOT_ARM_PRIVATE = 1008,
    CALL_SLOT_OUT_OF_RANGE = 1023,
    CALL_SLOTS_PER_ABI,
    CALL_SLOT_COUNT = 2 * CALL_SLOTS_PER_ABI
};

static inline __u32 call_slot(_Bool is_32_bit, __u32 number)
{
    if (number >= CALL_SLOT_ARM_PRIVATE) {
        __u32 private = number - CALL_ARM_PRIVATE_BASE;
        number = private < CALL_SLOT_OUT_OF_RANGE - CALL_SLOT_ARM_PRIVATE
                     ? CALL_SLOT_ARM_PRIVATE + private
                     : CALL_SLOT_OUT_OF_RANGE;
    }
    return is_32_bit ? CALL_SLOTS_PER_ABI + number : number;
}

/* What it means for a task to block in a call. */
enum call_kind {
    CALL_WAITS,   /* for a file, a peer or another task */
    CALL_SLEEPS,  /* for a time of its own choosing */
    CALL_MANAGES, /* memory or processes: it waits for a lock, whose holder waits for a CPU */
};

struct counter_setup {
    __u64 namespace_device, namespace_inode; /* of the pid namespace */
    __u32 program;
    __u32 cpus; /* that the tree may use */
    __u32 exec_slot;
    /* A task is 32-bit if this word of its struct pt_regs, masked, has this value. */
    __u32 abi_offset, abi_mask, abi_value;
    __u8 kinds[CALL_SLOT_COUNT]; /* an enum call_kind for each slot */
};

struct counter_totals {
    __u64 changed_ns; /* when a task last changed its state */
    __s64 runnable, running, stalled;
    __u64 asleep_ns;   /* with no task runnable or stalled */
    __u64 on_cpu_ns;   /* summed over the tasks */
    __u64 progress_ns; /* what that would have taken with the CPUs to themselves */
    __u64 longest_sleep_ns;
    __u64 lost_tasks;
};

#endif
