/* Resolves a name on a thread of its own. */
#ifndef PRELOAD_OPENCL_LINK_LOOKUP_H
#define PRELOAD_OPENCL_LINK_LOOKUP_H

#include <netdb.h>
#include <stdatomic.h>
#include <stddef.h>

struct address;
struct session_home;

struct lookup {
    atomic_uint references;
    atomic_bool done; /* then the rest may be read */
    int code;         /* of getaddrinfo */
    struct addrinfo *addresses;
    size_t count;

    const struct address *address;
    struct session_home *home;
};

/* Summons `home` when done, unless it is done on return. Returns NULL when out of memory. */
struct lookup *lookup_start(const struct address *address, struct session_home *home);

/* May be called before it is done. Accepts NULL. */
void lookup_release(struct lookup *lookup);

/* `index` wraps around. */
const struct addrinfo *lookup_address(const struct lookup *lookup, size_t index);

#endif
