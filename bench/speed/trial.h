/* What the two probes share. A probe reads lines of "TRIAL SIZE ROUNDS" and answers each with a
 * line of JSON. It checks every result, and whatever fails ends it. */
#ifndef BENCH_SPEED_TRIAL_H
#define BENCH_SPEED_TRIAL_H

#include "common/macros.h"

#include <stdbool.h>
#include <stdint.h>

struct attempt {
    size_t size;
    uint64_t rounds;
    uint64_t timed_ns; /* of all rounds, without making input and checking output */
    bool on_server;    /* every result came from a kernel built with -DEOFFLOAD_WHERE=1 */
};

struct trial {
    const char *name;
    void (*run)(struct attempt *attempt);
};

/* Answers standard input until it ends. `trials` ends with {0}. Returns the exit status. */
int trial_serve(const struct trial *trials);

_Noreturn void trial_fail(const char *format, ...) PRINTF_LIKE(1, 2);

/* Returns `size` bytes whose pages are in memory, in place of `old`. */
void *trial_reallocate(void *old, size_t size);

/* Never gives the same bytes twice. */
void trial_fill_random(void *bytes, size_t size);

#endif
