/* What the machine says that it is. */
#ifndef COMMON_PLATFORM_H
#define COMMON_PLATFORM_H

#include <stdbool.h>

/* What is not known is empty or 0. */
struct platform {
    char board[80];       /* the device tree's model, or the firmware's product name */
    char compatible[256]; /* the device tree's list, with spaces between */
    char processor[80];
    enum platform_vendor {
        PLATFORM_OTHER,
        PLATFORM_INTEL,
        PLATFORM_AMD,
        PLATFORM_ARM
    } vendor;
    unsigned family, model;      /* from CPUID; on Arm, the implementer and the part */
    unsigned chips, cores, cpus; /* in all; at least 1 */
    double memory_gib;
    bool is_virtual;
};

/* `sysfs` stands for /sys, which NULL means, and a folder "proc" beside it for /proc. */
void platform_read(const char *sysfs, struct platform *platform);

bool platform_is_x86(const struct platform *platform);

#define PLATFORM_LONGEST_KIND 159

/* Writes a name that two machines share if a program takes the same time on both. */
void platform_name_kind(const struct platform *platform, char kind[PLATFORM_LONGEST_KIND + 1]);

#endif
