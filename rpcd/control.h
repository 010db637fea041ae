/* What the listener and a worker tell each other, over a socket pair. */
#ifndef RPCD_CONTROL_H
#define RPCD_CONTROL_H

#include "common/log.h"
#include "wire/address.h"
#include "wire/record.h"

#include <limits.h>

/* A worker is rpcd's own program under this name. Its arguments are the paths that it must not
 * read, the separator, and those that it may. */
#define WORKER_NAME "rpcd-worker"
#define WORKER_SEPARATOR "--"
#define WORKER_CONTROL_FD 3

struct limits {
    uint64_t memory_bytes; /* 0 means as much as the devices have */
    uint64_t objects;
    uint64_t content_bytes; /* the content cache's bound */
    uint32_t client_timeout_ms;
};

/* The first message to a worker. */
struct worker_setup {
    struct limits limits;
    enum log_level log_level;
    char user[64]; /* empty to stay who it is */
    char device[256];
    char cluster[32];
    char private_folder[PATH_MAX];
    char cache_folder[PATH_MAX]; /* these two may be empty */
    char content_folder[PATH_MAX];
};

/* The later ones. */
struct order {
    enum {
        ORDER_SERVE, /* comes with the client's socket */
        ORDER_DRAIN,
        ORDER_DISMISS /* the client's key was revoked */
    } kind;
    bool secure;
    struct record_secrets secrets;
    char client[ADDRESS_TEXT_SIZE];
    uint32_t grace_ms;
};

#define MOST_GPUS 16

/* The GPUs that a worker's drivers have, whether or not it serves them. */
struct usable_gpus {
    uint32_t vendors[MOST_GPUS]; /* as PCI numbers them */
    uint32_t count;
};

/* From a worker. Once it has a client, these are the client's words, and not to be trusted. */
struct report {
    enum {
        REPORT_READY,     /* `text` names the devices */
        REPORT_FAILED,    /* `text` says why it cannot start */
        REPORT_NO_DEVICE, /* the same, once it has loaded the drivers */
        REPORT_WORKING,   /* a launch has finished; a few times a second at most */
        REPORT_TOTALS     /* once its client has gone, or as it ends */
    } kind;
    bool keys_readable;
    uint64_t stamp; /* of its welcome */
    struct usable_gpus gpus;
    char text[512];
    uint64_t launches;
    uint64_t bytes_received;
    uint64_t bytes_sent;
    bool was_abandoned; /* its client left while it had long been waiting for a launch */
    bool lingers;       /* it would stay to finish that client's builds */
};

/* Never blocks. `passed_fd` goes along unless it is -1. Returns 0 or a negative errno. */
int control_send(int fd, const void *message, size_t size, int passed_fd);

/* Blocks if the socket does. `passed_fd` may be NULL, and gets -1 if none came. Returns 0, -EPIPE
 * if the other end is gone, or another negative errno. */
int control_receive(int fd, void *message, size_t size, int *passed_fd);

#endif
