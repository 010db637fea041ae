/* Threads that are safe to start in someone else's process. */
#ifndef COMMON_THREAD_H
#define COMMON_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts a thread with every signal blocked. `name` has at most 15 characters. Returns 0 or a
 * negative errno. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Waits until signalled, or until clock_now_ns() reaches `deadline_ns`, which returns false. */
bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline_ns);

#endif
