/* What /proc says about a process or thread. Functions return 0, -ESRCH or another negative errno.
 */
#ifndef HWCTL_DAEMON_PROCESS_H
#define HWCTL_DAEMON_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process_birth {
    pid_t parent;
    uint64_t ticks; /* since boot; with the id, it names one process for good */
    bool ended;     /* but not yet waited for */
};

struct process_owner {
    pid_t process; /* that the thread belongs to */
    uid_t real_user;
    uid_t effective_user;
};

int process_read_birth(pid_t id, struct process_birth *birth);
int process_read_owner(pid_t id, struct process_owner *owner);

/* The present, in the unit of a birth. */
uint64_t process_ticks_now(void);

/* Whether `user` may move it: root may move any. */
bool process_belongs_to(const struct process_owner *owner, uid_t user);

/* As root, takes on `user` until process_act_as_self(). The kernel then refuses to move others'
 * threads, even if an id is reused after we have checked it. */
int process_act_as(uid_t user);
void process_act_as_self(void);

#endif
