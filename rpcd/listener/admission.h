/* From an accepted connection to a client that has proved a key. */
#ifndef RPCD_LISTENER_ADMISSION_H
#define RPCD_LISTENER_ADMISSION_H

#include "rpcd/listener/caller.h"
#include "rpcd/listener/port.h"

struct server;

struct admission {
    struct server *server;
    struct port port;
    struct caller_set handshakes;
    uint64_t complaints_since_ms;
    unsigned complaints;
};

void admission_init(struct admission *admission, struct server *server);

/* Once the port is open. */
void admission_start(struct admission *admission);

/* Logs a refusal, unless there have been too many of late. */
void admission_complain(struct admission *admission, const char *address, const char *cause);

/* May be called again. */
void admission_close(struct admission *admission);

#endif
