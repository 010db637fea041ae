#include "hwctl/sense/call_slots.h"

#include "common/macros.h"

#include <seccomp.h>

unsigned call_slot_here(uint32_t number)
{
    return call_slot(sizeof(long) == 4, number);
}

void call_slot_name(enum call_family family, unsigned slot, char *name, size_t size)
{
    static const uint32_t architectures[][2] = {
        [CALL_FAMILY_X86] = {SCMP_ARCH_X86_64, SCMP_ARCH_X86},
        [CALL_FAMILY_ARM] = {SCMP_ARCH_AARCH64, SCMP_ARCH_ARM},
        [CALL_FAMILY_OTHER] = {SCMP_ARCH_NATIVE, SCMP_ARCH_NATIVE},
    };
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
