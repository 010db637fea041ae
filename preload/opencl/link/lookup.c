#include "preload/opencl/link/lookup.h"

#include "common/thread.h"
#include "preload/opencl/link/session.h"
#include "wire/address.h"

static int resolve(struct lookup *lookup, int flags)
{
    const struct address *address = lookup->address;
    struct addrinfo hints = {.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    lookup->code = flags ? getaddrinfo(address->host, address->port, &hints, &lookup->addresses)
                         : address_resolve(address, &lookup->addresses);
    for (const struct addrinfo *next = lookup->addresses; next; next = next->ai_next)
        lookup->count++;
    return lookup->code;
}

static void *run(void *argument)
{
    struct lookup *lookup = argument;
    resolve(lookup, 0);
    lookup->done = true;
    lookup->home->summon(lookup->home);
    lookup_release(lookup);
    return NULL;
}

struct lookup *lookup_start(const struct address *address, struct session_home *home)
{
    struct lookup *lookup = malloc(sizeof *lookup);
    if (!lookup)
        return NULL;
    *lookup = (struct lookup){.references = 1, .address = address, .home = home};
    if (resolve(lookup, AI_NUMERICHOST) == 0) {
        lookup->done = true;
        return lookup;
    }
    pthread_t thread;
    lookup->references++;
    if (thread_start(&thread, "eoffload-lookup", run, lookup) < 0) {
        free(lookup);
        return NULL;
    }
    pthread_detach(thread);
    return lookup;
}

void lookup_release(struct lookup *lookup)
{
    if (!lookup || --lookup->references > 0)
        return;
    if (lookup->addresses)
        freeaddrinfo(lookup->addresses);
    free(lookup);
}

const struct addrinfo *lookup_address(const struct lookup *lookup, size_t index)
{
    const struct addrinfo *address = lookup->addresses;
    for (index %= lookup->count; index; index--)
        address = address->ai_next;
    return address;
}
