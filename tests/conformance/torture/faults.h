/* What a core that is linked with faults.c offers the program that it is loaded into. */
#ifndef TESTS_CONFORMANCE_TORTURE_FAULTS_H
#define TESTS_CONFORMANCE_TORTURE_FAULTS_H

#include <stdatomic.h>

enum fault_kind {
    FAULT_ALLOCATION,
    FAULT_DRIVER,
    FAULT_KINDS
};

struct faults {
    atomic_long countdown[FAULT_KINDS]; /* the call that brings one to zero fails */
    atomic_long contexts;               /* that the engine has; every other object keeps one */
};

#endif
