/* A small index, its slot, for every system call of the machine's 64-bit and 32-bit ABIs. */
#ifndef HWCTL_SENSE_CALL_SLOTS_H
#define HWCTL_SENSE_CALL_SLOTS_H

#include "hwctl/sense/counter_shared.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

/* The slot of a call, such as SYS_execve, in this program's own ABI. */
unsigned call_slot_here(uint32_t number);

/* Sets the enum call_kind of each slot of this machine. */
void call_slot_find_kinds(uint8_t kinds[CALL_SLOT_COUNT]);

/* Writes the call's name, or "syscall_N" if libseccomp knows none. */
void call_slot_name(enum call_family family, unsigned slot, char *name, size_t size);

#endif
