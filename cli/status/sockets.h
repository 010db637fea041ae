/* The TCP connections of this network namespace, as the kernel counts them. */
#ifndef CLI_STATUS_SOCKETS_H
#define CLI_STATUS_SOCKETS_H

#include <jansson.h>

/* Returns an object whose keys are as /proc/PID/fd shows sockets, "socket:[INODE]". Each value has
 * `server`, `bytes_sent` and `bytes_received`. It is empty if the kernel will not tell. */
json_t *sockets_list(void);

#endif
