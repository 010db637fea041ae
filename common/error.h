/* The words that go with a negative errno, for failures that the user must be told about. */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include "common/macros.h"

struct error {
    char message[512]; /* what failed, the value, and what to do; no prefix, no newline */
};

/* Fills `error` unless it is NULL. */
void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same, and yields `code`: return error_set(error, -EINVAL, "..."). `code` is read first, so
 * it may be -errno. */
#define error_set(error, code, ...)       \
    __extension__({                       \
        int error_code_ = (code);         \
        error_format(error, __VA_ARGS__); \
        error_code_;                      \
    })

/* For work that goes on after a fault and reports the first. Each step is given `error`. */
struct first_fault {
    int result;
    struct error *error; /* NULL after the first fault */
};

void first_fault_note(struct first_fault *fault, int result);

#endif
