#include "hwctl/sense/call_slots.h"

#include "common/macros.h"

#include <seccomp.h>
#include <string.h>

static const uint32_t architectures[][2] = {
    [CALL_FAMILY_X86] = {SCMP_ARCH_X86_64, SCMP_ARCH_X86},
    [CALL_FAMILY_ARM] = {SCMP_ARCH_AARCH64, SCMP_ARCH_ARM},
    [CALL_FAMILY_OTHER] = {SCMP_ARCH_NATIVE, SCMP_ARCH_NATIVE},
};

unsigned call_slot_here(uint32_t number)
{
    return call_slot(sizeof(long) == 4, number);
}

static void set_kind(uint8_t *kinds, const char *const *names, enum call_kind kind)
{
    for (; *names; names++) {
        for (int is_32_bit = 0; is_32_bit <= 1; is_32_bit++) {
            int number = seccomp_syscall_resolve_name_arch(
                architectures[CALL_FAMILY_HERE][is_32_bit], *names);
            if (number >= 0)
                kinds[call_slot(is_32_bit, (uint32_t)number)] = (uint8_t)kind;
        }
    }
}

void call_slot_find_kinds(uint8_t kinds[CALL_SLOT_COUNT])
{
    static const char *const sleeping[] = {"nanosleep", "clock_nanosleep", "clock_nanosleep_time64",
                                           NULL};
    static const char *const managing[] = {
        "execve", "execveat", "clone",  "clone3", "fork",     "vfork",   "exit", "exit_group",
        "mmap",   "mmap2",    "munmap", "mremap", "mprotect", "madvise", "brk",  NULL};
    memset(kinds, CALL_WAITS, CALL_SLOT_COUNT);
    set_kind(kinds, sleeping, CALL_SLEEPS);
    set_kind(kinds, managing, CALL_MANAGES);
}

void call_slot_name(enum call_family family, unsigned slot, char *name, size_t size)
{
    int number = (int)(slot % CALL_SLOTS_PER_ABI);
    if (number == CALL_SLOT_OUT_OF_RANGE) {
        snprintf(name, size, "syscall_out_of_range");
        return;
    }
    if (number >= CALL_SLOT_ARM_PRIVATE)
        number += CALL_ARM_PRIVATE_BASE - CALL_SLOT_ARM_PRIVATE;
    AUTO_FREE char *known =
        seccomp_syscall_resolve_num_arch(architectures[family][slot / CALL_SLOTS_PER_ABI], number);
    if (known)
        snprintf(name, size, "%s", known);
    else
        snprintf(name, size, "syscall_%d", number);
}
