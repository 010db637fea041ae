/* Preloaded into hwctld, gives it a kernel with uclamp and without pidfds. A thread's clamps are
 * kept as "MIN MAX" in a file named after it, in the folder $MOCK_UCLAMP. */
#include "common/macros.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <linux/sched.h>
#include <linux/sched/types.h>
#include <stdarg.h>
#include <sys/syscall.h>

static FILE *open_clamps(pid_t thread, const char *mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d", getenv("MOCK_UCLAMP"), thread);
    return fopen(path, mode);
}

static long get_attributes(pid_t thread, struct sched_attr *attributes)
{
    char line[32] = "0 1024", *rest;
    AUTO_FCLOSE FILE *file = open_clamps(thread, "r");
    if (file && !fgets(line, sizeof line, file))
        return -1;
    attributes->sched_util_min = (__u32)strtoul(line, &rest, 10);
    attributes->sched_util_max = (__u32)strtoul(rest, NULL, 10);
    return 0;
}

static long set_attributes(pid_t thread, const struct sched_attr *attributes)
{
    __u32 least = attributes->sched_util_min == UINT_MAX ? 0 : attributes->sched_util_min;
    __u32 most = attributes->sched_util_max == UINT_MAX ? 1024 : attributes->sched_util_max;
    if (attributes->size != SCHED_ATTR_SIZE_VER1 || least > most || most > 1024 ||
        attributes->sched_flags != (SCHED_FLAG_KEEP_ALL | SCHED_FLAG_UTIL_CLAMP)) {
        errno = EINVAL;
        return -1;
    }
    AUTO_FCLOSE FILE *file = open_clamps(thread, "w");
    return file && fprintf(file, "%u %u", least, most) > 0 ? 0 : -1;
}

/* It reads six arguments, however many were passed. */
EXPORT __attribute__((no_sanitize_address)) long syscall(long __sysno, ...)
{
    va_list list;
    va_start(list, __sysno);
    void *arguments[6];
    for (size_t i = 0; i < ARRAY_SIZE(arguments); i++)
        arguments[i] = va_arg(list, void *);
    va_end(list);
    if (__sysno == SYS_sched_getattr)
        return get_attributes((pid_t)(long)arguments[0], arguments[1]);
    if (__sysno == SYS_sched_setattr)
        return set_attributes((pid_t)(long)arguments[0], arguments[1]);
    if (__sysno == SYS_pidfd_open) {
        errno = ENOSYS;
        return -1;
    }
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return real(__sysno, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                arguments[5]);
}
