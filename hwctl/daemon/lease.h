/* What one client holds, and the meaning of its requests. Knows nothing of sockets. */
#ifndef HWCTL_DAEMON_LEASE_H
#define HWCTL_DAEMON_LEASE_H

#include "hwctl/protocol.h"

#include <sys/types.h>

struct lease;

/* Undoes what a killed hwctld left. `sysfs` is a real path; the records must be open. */
void leases_start(const char *sysfs);

/* Call once every lease has been freed. */
void leases_stop(void);

/* When leases_lapse() is next due, on the monotonic clock, or UINT64_MAX. */
uint64_t leases_next_lapse_ns(void);

/* Puts back what is held by leases that were not renewed in time. */
void leases_lapse(void);

/* `user` and `process` are as the kernel vouches for them. Returns NULL if memory runs out. */
struct lease *lease_new(uid_t user, pid_t process);

/* Puts everything back. Accepts NULL. */
void lease_free(struct lease *lease);

/* Takes any bytes at all in `request`. Returns the result for the reply. */
int lease_serve(struct lease *lease, const struct request *request, struct error *error);

#endif
