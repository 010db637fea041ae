/*
 * What the library and hwctld say to each other over a SOCK_SEQPACKET socket: one reply to each
 * request, in the machine's byte order, laid out alike for 32-bit and 64-bit programs.
 */
#ifndef HWCTL_PROTOCOL_H
#define HWCTL_PROTOCOL_H

#include "common/error.h"

#include <assert.h>
#include <sched.h>
#include <stdint.h>

#define HWCTL_PROTOCOL_VERSION 1

/* How hwctld's line on standard output starts, once it serves. */
#define HWCTLD_READY "listening on "

enum operation {
    OPERATION_HELLO = 1,   /* id: the client's process, as it sees it; must come first */
    OPERATION_METHOD,      /* cpus */
    OPERATION_FREQUENCY,   /* cpus, min_khz, max_khz, clamp */
    OPERATION_PIN_PROCESS, /* cpus, id */
    OPERATION_PIN_THREAD,  /* cpus, id */
    OPERATION_CHECK,
    OPERATION_RELEASE,
    OPERATION_RESTORE,
    /* id: a row, from 0, of all that is held. The result is its holder's process, or 0 after the
     * last. The message is JSON: cpus, min_khz and max_khz, or else pins. */
    OPERATION_LIST,
    OPERATION_TERMS /* id: as hwctl_set_terms() takes `lapse_ms`; max_khz: its `flags` */
};

/* Bounds on the scheduler's idea of a thread's load, where 1024 is the fastest CPU flat out. */
struct clamp {
    uint32_t min;
    uint32_t max;
};

#define CLAMP_MOST 1024

struct request {
    uint32_t version;
    uint32_t operation;
    int32_t id;
    uint32_t min_khz;
    uint32_t max_khz;
    struct clamp clamp; /* stands in for the frequencies where they cannot be written */
    uint32_t reserved;  /* 0 */
    cpu_set_t cpus;
};

static_assert(sizeof(struct request) == 160, "version 1 has room for 1024 CPUs");

/* The packet ends with the message's NUL. */
struct reply {
    uint32_t version;
    int32_t result; /* as the library's function returns it */
    struct error error;
};

#endif
