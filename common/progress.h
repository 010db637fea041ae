/*
 * One line on standard error that shows how far a long command has come. It is drawn only between
 * progress_start and progress_stop, and only on a terminal, so code that counts its steps may also
 * run in somebody else's process. For one thread.
 */
#ifndef COMMON_PROGRESS_H
#define COMMON_PROGRESS_H

#include "common/macros.h"

/* Called again, it changes the words. */
void progress_start(const char *format, ...) PRINTF_LIKE(1, 2);

/* Wipes the line. Call it before printing anything else; the log does so by itself. */
void progress_stop(void);

/* Wipes the line until the next step. */
void progress_hide(void);

struct progress_steps {
    size_t done, count;
    struct progress_steps *outer;
};

/* Declares that the rest of this block has `count` steps, which make up one step of the caller. */
#define PROGRESS_STEPS(count)                                                                   \
    __attribute__((cleanup(progress_leave))) struct progress_steps steps_ = {0, (count), NULL}; \
    progress_enter(&steps_)

/* One of the innermost steps is done. */
void progress_step(void);

/* For PROGRESS_STEPS. */
void progress_enter(struct progress_steps *steps);
void progress_leave(const struct progress_steps *steps);

#endif
