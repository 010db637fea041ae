/* The process's one scheduler, behind a lock. */
#ifndef PRELOAD_OPENCL_ROUTER_LEARNER_H
#define PRELOAD_OPENCL_ROUTER_LEARNER_H

#include "predictor/offload/scheduler.h"

/* Returns 0 or a negative errno. Until it succeeds the policy is local, and there is nothing to
 * lock. */
int learner_open(const struct settings *settings, const char *program, struct error *error);

enum scheduler_policy learner_policy(void);

/* Whether the policy, or a recording, has any use for measurements. */
bool learner_learns(void);

/* The lock also covers every context's struct measures. */
struct scheduler *learner_lock(void);
void learner_unlock(void);

/* Under the energy objective, lowers the clock for a wait that is expected to last `seconds`, if
 * that is long enough to pay. Returns whether learner_end_wait() must follow. */
bool learner_begin_wait(double seconds);
void learner_end_wait(void);

void learner_save(void);

/* For the child of a fork that was made with the lock held. */
void learner_after_fork(void);

#endif
