/* The code of an invitation: 60 random bits, as twelve digits of Crockford's base 32. */
#ifndef WIRE_PAIRING_CODE_H
#define WIRE_PAIRING_CODE_H

#include "wire/key.h"

#define CODE_DIGITS 12
#define CODE_TEXT_SIZE (CODE_DIGITS + 3)

/* Writes a new one, as in 7K3M-9QXD-2HTF. Both return 0 or a negative errno. */
int code_create(char text[CODE_TEXT_SIZE], struct error *error);

/* Stretches a code into the key of a handshake, which takes a moment. Letter case, spaces and
 * dashes do not matter, and O, I and L are read as the digits that they look like. */
int code_to_key(const char *typed, struct key *key, struct error *error);

#endif
