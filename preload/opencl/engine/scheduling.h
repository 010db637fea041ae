/* The process's one scheduler, behind a lock. */
#ifndef PRELOAD_OPENCL_ENGINE_SCHEDULING_H
#define PRELOAD_OPENCL_ENGINE_SCHEDULING_H

#include "predictor/offload/scheduler.h"

struct scheduler;
struct settings;

/* Returns 0 or a negative errno. Until it succeeds the policy is local, and there is nothing to
 * lock. */
int scheduling_open(const struct settings *settings, const char *program, struct error *error);

enum scheduler_policy scheduling_policy(void);

/* Whether the policy, or a recording, has any use for measurements. */
bool scheduling_learns(void);

/* The lock also covers every context's struct measures. */
struct scheduler *scheduling_lock(void);
void scheduling_unlock(void);

/* Under the energy objective, lowers the clock for a wait that is expected to last `seconds`, if
 * that is long enough to pay. Returns whether scheduling_end_wait() must follow. */
bool scheduling_begin_wait(double seconds);
void scheduling_end_wait(void);

void scheduling_save(void);

/* For the child of a fork that was made with the lock held. */
void scheduling_after_fork(void);

/* Enters a wait for a connection, a probe or a build in the report and with the guard. */
void scheduling_note_wait(uint64_t ns);

#endif
