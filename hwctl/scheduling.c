#include "hwctl/scheduling.h"

#include "common/clock.h"

#include <sys/syscall.h>

#define TURN_NS (500 * NS_PER_US)

void scheduling_be_prompt(void)
{
    struct scheduling own = {0};
    if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) < 0 || own.policy != SCHED_OTHER)
        return;
    own.size = sizeof own;
    own.runtime = TURN_NS;
    syscall(SYS_sched_setattr, 0, &own, 0);
}
