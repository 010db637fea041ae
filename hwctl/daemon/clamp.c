#include "hwctl/daemon/clamp.h"

#include "hwctl/scheduling.h"

#include <errno.h>
#include <linux/sched.h>
#include <sys/syscall.h>

static int get_clamp(pid_t thread, struct clamp *clamp)
{
    struct scheduling scheduling = {0};
    if (syscall(SYS_sched_getattr, thread, &scheduling, sizeof scheduling, 0) < 0)
        return -errno;
    *clamp = scheduling.clamp;
    return 0;
}

static int set_clamp(pid_t thread, struct clamp clamp)
{
    struct scheduling scheduling = {.size = sizeof scheduling,
                                    .flags = SCHED_FLAG_KEEP_ALL | SCHED_FLAG_UTIL_CLAMP,
                                    .clamp = clamp};
    return syscall(SYS_sched_setattr, thread, &scheduling, 0) < 0 ? -errno : 0;
}

bool clamp_is_supported(void)
{
    static enum {
        UNKNOWN,
        NO,
        YES
    } answer;
    struct clamp own = CLAMP_NONE;
    if (answer == UNKNOWN)
        answer = get_clamp(0, &own) == 0 && set_clamp(0, own) == 0 ? YES : NO;
    return answer == YES;
}

bool clamp_equal(struct clamp a, struct clamp b)
{
    return a.min == b.min && a.max == b.max;
}

int clamp_get(pid_t thread, struct clamp *clamp)
{
    *clamp = CLAMP_NONE;
    return clamp_is_supported() ? get_clamp(thread, clamp) : 0;
}

int clamp_set(pid_t thread, struct clamp clamp)
{
    /* Since Linux 5.11, -1 also makes the thread follow the system's defaults again. */
    if (clamp_equal(clamp, CLAMP_NONE) &&
        set_clamp(thread, (struct clamp){UINT32_MAX, UINT32_MAX}) == 0)
        return 0;
    return set_clamp(thread, clamp);
}
