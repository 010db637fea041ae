#include "wire/pairing/discovery.h"

#include "common/clock.h"

#include <avahi-client/lookup.h>
#include <avahi-client/publish.h>
#include <avahi-common/error.h>
#include <avahi-common/simple-watch.h>
#include <errno.h>
#include <string.h>

#define SERVICE_TYPE "_eoffload-pair._tcp"
#define NAME_SIZE 32
#define SEARCH_NS (8 * NS_PER_S)
#define TICK_MS 100

struct discovery {
    AvahiSimplePoll *loop;
    AvahiClient *client;
};

struct search {
    char name[NAME_SIZE];
    const struct key *code;
    struct meeting *meeting;
    bool saw_another;
    int result; /* -ENOENT until a host has been called */
    struct error *error;
};

static void name_after(const struct key *code, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "eoffload %.8s", code->id);
}

struct discovery *discovery_open(struct error *error)
{
    struct discovery *discovery = calloc(1, sizeof *discovery);
    int code = AVAHI_ERR_NO_MEMORY;
    if (discovery && (discovery->loop = avahi_simple_poll_new()))
        discovery->client =
            avahi_client_new(avahi_simple_poll_get(discovery->loop), 0, NULL, NULL, &code);
    if (discovery && discovery->client)
        return discovery;
    error_format(error, "Avahi cannot be used (%s)", avahi_strerror(code));
    discovery_close(discovery);
    return NULL;
}

void discovery_close(struct discovery *discovery)
{
    if (discovery && discovery->client)
        avahi_client_free(discovery->client);
    if (discovery && discovery->loop)
        avahi_simple_poll_free(discovery->loop);
    free(discovery);
}

int discovery_announce(struct discovery *discovery, const struct key *code, uint16_t port,
                       struct error *error)
{
    char name[NAME_SIZE];
    name_after(code, name);
    AvahiEntryGroup *group = avahi_entry_group_new(discovery->client, NULL, NULL);
    if (!group ||
        avahi_entry_group_add_service(group, AVAHI_IF_UNSPEC, AVAHI_PROTO_INET, 0, name,
                                      SERVICE_TYPE, NULL, NULL, port, NULL) < 0 ||
        avahi_entry_group_commit(group) < 0)
        return error_set(error, -EIO, "Avahi does not announce the invitation (%s)",
                         avahi_strerror(avahi_client_errno(discovery->client)));
    return 0;
}

const char *discovery_host_name(struct discovery *discovery)
{
    return avahi_client_get_host_name_fqdn(discovery->client);
}

static void on_resolved(AvahiServiceResolver *resolver, UNUSED AvahiIfIndex interface,
                        UNUSED AvahiProtocol protocol, AvahiResolverEvent event,
                        UNUSED const char *name, UNUSED const char *type, UNUSED const char *domain,
                        UNUSED const char *host_name, const AvahiAddress *found, uint16_t port,
                        UNUSED AvahiStringList *text, UNUSED AvahiLookupResultFlags flags,
                        void *context)
{
    struct search *search = context;
    if (event == AVAHI_RESOLVER_FOUND && search->result != 0) {
        struct address host;
        struct error cause;
        avahi_address_snprint(host.host, sizeof host.host, found);
        snprintf(host.port, sizeof host.port, "%u", port);
        meeting_end(search->meeting);
        search->result = meeting_call(search->meeting, &host, search->code, &cause);
        if (search->result < 0)
            error_format(search->error, "cannot reach the invitation at %s:%s: %.200s", host.host,
                         host.port, cause.message);
    }
    avahi_service_resolver_free(resolver);
}

/* A host is found once on each network that it shares with us. */
static void on_browsed(AvahiServiceBrowser *browser, AvahiIfIndex interface, AvahiProtocol protocol,
                       AvahiBrowserEvent event, const char *name, const char *type,
                       const char *domain, UNUSED AvahiLookupResultFlags flags, void *context)
{
    struct search *search = context;
    if (event != AVAHI_BROWSER_NEW)
        return;
    if (strcmp(name, search->name) != 0)
        search->saw_another = true;
    else
        avahi_service_resolver_new(avahi_service_browser_get_client(browser), interface, protocol,
                                   name, type, domain, AVAHI_PROTO_INET, 0, on_resolved, search);
}

int discovery_call(struct discovery *discovery, const struct key *code, struct meeting *meeting,
                   struct error *error)
{
    struct search search = {.code = code, .meeting = meeting, .result = -ENOENT, .error = error};
    name_after(code, search.name);
    bool browsing = avahi_service_browser_new(discovery->client, AVAHI_IF_UNSPEC, AVAHI_PROTO_INET,
                                              SERVICE_TYPE, NULL, 0, on_browsed, &search);
    uint64_t deadline_ns = clock_now_ns() + SEARCH_NS;
    while (browsing && search.result != 0 && clock_now_ns() < deadline_ns)
        browsing = avahi_simple_poll_iterate(discovery->loop, TICK_MS) == 0;
    if (search.result != -ENOENT)
        return search.result;
    if (search.saw_another)
        return error_set(error, -ENOENT,
                         "there is an invitation on this network, but its code is another; check "
                         "what you typed");
    return error_set(error, -ENOENT,
                     "no invitation was found on this network; check that eoffload invite is still "
                     "waiting, and add the --host that it shows");
}
