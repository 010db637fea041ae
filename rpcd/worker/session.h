/*
 * One client's commands, run in the order of the stream. Nothing in a command is trusted.
 *
 * A function that carries out a command returns an OpenCL code. Where it knows more than the code
 * says, it fails through session_fail.
 */
#ifndef RPCD_WORKER_SESSION_H
#define RPCD_WORKER_SESSION_H

#include "common/arena.h"
#include "rpcd/worker/builder.h"
#include "rpcd/worker/contents.h"
#include "rpcd/worker/devices.h"
#include "rpcd/worker/objects.h"
#include "rpcd/worker/peer.h"
#include "rpcd/worker/timeline.h"

struct session {
    struct peer *peer;
    const struct devices *devices;
    struct arena arena; /* holds the welcome */
    Wire__Welcome *welcome;
    uint64_t circumstances; /* a hash of the host, the devices and the compiler */

    struct object_table objects;
    uint64_t memory_bytes;   /* of the buffers and images that are alive */
    uint64_t released_bytes; /* of those that unfinished commands may still hold */
    uint64_t memo_bytes;
    struct contents contents;
    bool lost_alias; /* a sub-buffer, or an image on other memory, could not be made */
    struct timeline timeline;
    struct builder builder;
    _Atomic uint64_t launches;

    const Wire__Command *command; /* the one being run */
    struct error cause;           /* of its failure */
};

/* The struct starts out zeroed, and must not move. */
void session_init(struct session *session, struct peer *peer, const struct devices *devices,
                  const struct limits *limits);

/* Greets the client, and serves it until the connection ends. */
void session_run(struct session *session);

/* Gives up the client's objects, and then finishes its builds. */
void session_destroy(struct session *session);

#define session_fail(session, code, ...) error_set(&(session)->cause, code, __VA_ARGS__)

/* Stores the object in `*(void **)object`, or NULL with the kind's CL_INVALID_ code. */
cl_int session_find(struct session *session, uint64_t id, enum object_kind kind, void *object);

/* Whether a new object may have this id. */
cl_int session_check_new(struct session *session, uint64_t id);

/* Sends a Failure, with the cause if one was given, and forgets the cause. */
void session_report_failure(struct session *session, uint64_t sequence, cl_int code);

#endif
