/* A small index, its slot, for every system call of the machine's 64-bit and 32-bit ABIs. */
#ifndef HWCTL_SENSE_CALL_SLOTS_H
#define HWCTL_SENSE_CALL_SLOTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* 32-bit Arm numbers cacheflush and set_tls from here. */
#define CALL_ARM_PRIVATE_BASE 0xf0000

/* The 64-bit ABI's slots come first. Within an ABI, the ordinary calls sit at their own numbers. */
enum {
    CALL_SLOT_ARM_PRIVATE = 1008,
    CALL_SLOT_OUT_OF_RANGE = 1023,
    CALL_SLOTS_PER_ABI,
    CALL_SLOT_COUNT = 2 * CALL_SLOTS_PER_ABI
};

enum call_family {
    CALL_FAMILY_X86,
    CALL_FAMILY_ARM,
    CALL_FAMILY_OTHER
};

#if defined(__x86_64__) || defined(__i386__)
#define CALL_FAMILY_HERE CALL_FAMILY_X86
#elif defined(__aarch64__) || defined(__arm__)
#define CALL_FAMILY_HERE CALL_FAMILY_ARM
#else
#define CALL_FAMILY_HERE CALL_FAMILY_OTHER
#endif

unsigned call_slot(bool is_32_bit, uint32_t number);

/* The slot of the execve with which this program starts another. */
unsigned call_slot_of_exec(void);

/* Writes the call's name, or "syscall_N" if libseccomp knows none. */
void call_slot_name(enum call_family family, unsigned slot, char *name, size_t size);

#endif
