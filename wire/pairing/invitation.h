/* The host's wait for the one client that knows a code. */
#ifndef WIRE_PAIRING_INVITATION_H
#define WIRE_PAIRING_INVITATION_H

#include "wire/pairing/meeting.h"

#define INVITATION_WRONG_TRIES 5

/*
 * Waits on a listening socket that does not block. Returns 0 with the meeting begun, -ETIMEDOUT
 * after `seconds`, -EACCES after too many wrong codes, or another negative errno. Connections that
 * try no code, such as a port scan's, do not count and hold nobody up.
 */
int invitation_await(int listener, const struct key *code, double seconds, struct meeting *meeting,
                     struct error *error);

#endif
