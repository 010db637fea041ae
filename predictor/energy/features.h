/* What the model knows about a run: its system calls, grouped by meaning, and its use of the CPU.
 */
#ifndef PREDICTOR_ENERGY_FEATURES_H
#define PREDICTOR_ENERGY_FEATURES_H

#include <stdbool.h>
#include <stdint.h>

/* The groups of calls come first, then the usage figures. Files refer to both by name. */
enum energy_feature {
    ENERGY_MEMORY_MAPPING,
    ENERGY_STAT,
    ENERGY_SOCKET,
    ENERGY_SEND,
    ENERGY_RECEIVE,
    ENERGY_READ,
    ENERGY_WRITE,
    ENERGY_SEEK,
    ENERGY_OPEN,
    ENERGY_SYNC,
    ENERGY_LIST,
    ENERGY_PATHS,
    ENERGY_ATTRIBUTES,
    ENERGY_DESCRIPTORS,
    ENERGY_IOCTL,
    ENERGY_POLL,
    ENERGY_WATCH,
    ENERGY_FUTEX,
    ENERGY_SLEEP,
    ENERGY_CLOCK,
    ENERGY_CACHE_FLUSH,
    ENERGY_GET_PID,
    ENERGY_GET_UID,
    ENERGY_SIGNAL,
    ENERGY_PROCESS,
    ENERGY_SCHEDULING,
    ENERGY_YIELD,
    ENERGY_SYSTEM_INFO,
    ENERGY_ADMINISTRATION,
    ENERGY_UNKNOWN,
    ENERGY_GROUP_COUNT,

    ENERGY_CPU_SECONDS = ENERGY_GROUP_COUNT,
    ENERGY_MINOR_FAULTS,
    ENERGY_MAJOR_FAULTS,
    ENERGY_CONTEXT_SWITCHES,
    ENERGY_FEATURE_COUNT
};

/* Sets of features. */
#define ENERGY_BIT(feature) (UINT64_C(1) << (feature))
#define ENERGY_GROUPS (ENERGY_BIT(ENERGY_GROUP_COUNT) - 1)
#define ENERGY_USAGE (ENERGY_BIT(ENERGY_FEATURE_COUNT) - 1 - ENERGY_GROUPS)
/* Calls on 32-bit Arm that x86-64 and arm64 programs make without entering the kernel. */
#define ENERGY_USER_SPACE_GROUPS (ENERGY_BIT(ENERGY_CLOCK) | ENERGY_BIT(ENERGY_CACHE_FLUSH))

/* Bounds on every quantity that is read, which keep all sums and ratios finite. */
#define ENERGY_LEAST 1e-9
#define ENERGY_MOST 1e15

struct energy_sample {
    double seconds;
    double amounts[ENERGY_FEATURE_COUNT];
    uint64_t usage;                /* the usage figures that are known */
    bool switches_are_system_wide; /* rather than the program's own */
};

const char *energy_feature_name(int feature);

/* Returns the feature with this name, or -ENOENT. */
int energy_feature_find(const char *name);

/* Returns the group of a system call, by its name on x86-64, i386, arm64 or Arm in any letter
 * case; ENERGY_UNKNOWN if it has none. */
int energy_group_of(const char *call);

/* The calls of all groups. */
double energy_sample_calls(const struct energy_sample *sample);

#endif
