/*
 * An OpenCL program that does one thing for each line of its input, so that a test can break the
 * server between any two. It answers "ok", "server" or "local", "error CODE" or "wrong".
 */
#ifndef TESTS_CONFORMANCE_DRIVEN_DRIVEN_H
#define TESTS_CONFORMANCE_DRIVEN_DRIVEN_H

#include "tests/conformance/setup.h"

#define GROUP 8

/* A line is its name, and perhaps a count. Each list ends with a NULL name. */
struct order {
    const char *name;
    cl_int (*run)(unsigned count);
};

extern const struct order side_orders[];

extern struct setup setup;
extern cl_command_queue queue;
extern cl_event last_event; /* of a launch on that queue */
extern const char *verdict;

#endif
