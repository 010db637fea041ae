/* Why a launch ran where it did. */
#ifndef PRELOAD_OPENCL_STATE_REASON_H
#define PRELOAD_OPENCL_STATE_REASON_H

#include "predictor/offload/scheduler.h"

/* X(NAME, key for reports, words for people) */
#define ENGINE_REASONS(X)                                                                         \
    X(NOT_CONFIGURED, "not_configured", "no server is set")                                       \
    X(BAD_SETTING, "bad_setting", "a setting or the key is wrong")                                \
    X(SERVER_DEVICES, "server_devices", "the program uses the server's devices")                  \
    X(UNUSUAL, "unusual", "only the local driver can judge this call")                            \
    X(USER_EVENT, "user_event", "a user event was unset or had failed")                           \
    X(EXTENSION, "extension", "the program looked up an extension that we cannot follow")         \
    X(SHARING, "sharing", "its context shares objects with a graphics API")                       \
    X(SVM, "svm", "it uses shared virtual memory")                                                \
    X(MEMORY_KIND, "memory_kind", "it uses a kind of memory object that cannot be copied")        \
    X(MAPPED, "mapped", "one of its memory objects was mapped")                                   \
    X(ALIASED, "aliased", "two of its memory objects share host memory")                          \
    X(BUILT_IN, "built_in", "it is built into the local device")                                  \
    X(UNKNOWN_BINARY, "unknown_binary", "its program is a binary whose source is unknown")        \
    X(SOURCE, "source", "its source, headers or options cannot be gathered for the server")       \
    X(PROGRAM_STATE, "program_state", "its program has program-scope variables")                  \
    X(LAYOUT, "layout", "its data would be laid out differently on the server")                   \
    X(ADDRESSES, "addresses", "a kernel of its context may store a device address")               \
    X(COMPILER, "compiler", "it depends on the local compiler in a way that cannot be pinned")    \
    X(ARITHMETIC, "arithmetic", "the server's device lacks doubles or denormals that it may use") \
    X(LOCK_STEP, "lock_step", "it counts on lock-step, and the server's device is narrower")      \
    X(SUB_GROUPS, "sub_groups", "its sub-groups would be other ones on the server")               \
    X(DRIVER_FAULT, "driver_fault", "the server's driver is known to miscompile such a kernel")   \
    X(GROUP_SIZE, "group_size", "the server cannot take the suggested work-group size")           \
    X(FAILED, "failed", "work that it depends on had failed")                                     \
    X(BUILDING, "building", "the server was still building it")                                   \
    X(VERIFIED, "verified", "it ran on both sides, to compare them")                              \
    X(BUILD_REFUSED, "build_refused", "the server could not build it")                            \
    X(LAUNCH_REFUSED, "launch_refused", "the server's device refused the launch or its memory")   \
    X(CRASHED, "crashed", "it crashed the server's worker")                                       \
    X(FAILOVER, "failover", "the server was lost before it finished")                             \
    X(SERVER_BUSY, "server_busy", "the server was held up by another queue's launch")             \
    X(NO_MEMORY, "no_memory", "there was no memory to keep it for a replay")

enum reason {
    REASON_NONE,
#define X(name, key, words) REASON_##name,
    ENGINE_REASONS(X)
#undef X
    REASON_SCHEDULER, /* the first of the scheduler's own */
    REASON_COUNT = REASON_SCHEDULER + SCHEDULER_REASON_COUNT
};

static inline enum reason reason_from_scheduler(enum scheduler_reason reason)
{
    return (enum reason)(REASON_SCHEDULER + (int)reason);
}

const char *reason_key(enum reason reason);
const char *reason_words(enum reason reason);

#endif
