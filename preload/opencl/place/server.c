#include "preload/opencl/place/server.h"

#include <stdatomic.h>

#include "common/macros.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/place/translate.h"
#include "preload/opencl/state/memory.h"

void servers_init(struct servers *servers, struct pool *pool, device_set devices,
                  struct store *store, struct local *local)
{
    *servers = (struct servers){PTHREAD_MUTEX_INITIALIZER, pool, devices, store, .local = local};
    for (size_t index = 0; index < MOST_SERVERS; index++) {
        servers->on[index] = (struct server){server_executor(), servers, .index = index};
        list_init(&servers->on[index].copies);
    }
}

void servers_free(struct servers *servers)
{
    for (size_t index = 0; index < MOST_SERVERS; index++)
        server_close(&servers->on[index]);
    pthread_mutex_destroy(&servers->lock);
}

static bool is_departing(const struct server *server)
{
    return server->lane.session->state >= SESSION_DRAINING;
}

struct server *server_open(struct servers *servers, size_t index)
{
    static atomic_ulong opened;
    struct server *server = &servers->on[index];
    if (server->lane.session)
        return is_departing(server) ? NULL : server;

    struct session *session = pool_session(servers->pool, index);
    bool is_open = session && lane_open(&server->lane, session, servers->devices);
    session_release(session);
    server->id = ++opened;
    server->traits = (struct traits){0};
    return is_open ? server : NULL;
}

static cl_int ask_device(const void *device, cl_device_info name, struct query query)
{
    return query_forward(query, INFO_FIND((const Wire__Device *)device, name));
}

const struct traits *server_device_traits(struct server *server)
{
    if (!server->traits.driver)
        server->traits = traits_read(ask_device, server_device(server, 0));
    return &server->traits;
}

struct server *server_if_ready(struct servers *servers, size_t index)
{
    pthread_mutex_lock(&servers->lock);
    struct server *server = server_open(servers, index);
    if (server && server->lane.session->state == SESSION_READY)
        server_device_traits(server);
    else
        server = NULL;
    pthread_mutex_unlock(&servers->lock);
    return server;
}

struct server *servers_find_departing(struct servers *servers, bool *any_open)
{
    struct server *found = NULL;
    pthread_mutex_lock(&servers->lock);
    for (struct server *server = servers->on; server < servers->on + MOST_SERVERS; server++) {
        if (server->lane.session && any_open)
            *any_open = true;
        if (server->lane.session && is_departing(server))
            found = server;
    }
    pthread_mutex_unlock(&servers->lock);
    return found;
}

void servers_interrupt(struct servers *servers)
{
    pthread_mutex_lock(&servers->lock);
    for (struct server *server = servers->on; server < servers->on + MOST_SERVERS; server++) {
        if (server->lane.session)
            lane_interrupt(&server->lane);
    }
    pthread_mutex_unlock(&servers->lock);
}

static void empty(struct remote *remote)
{
    if (!remote->server)
        return;
    if (remote->name)
        lane_release(&remote->server->lane, remote->name, remote->bytes);
    if (remote->details)
        remote->forget(TAKE(remote->details));
    list_remove(&remote->link);
    remote->name = 0;
    remote->server = NULL;
}

void server_drop_memory(struct server *server, const struct memory *root)
{
    pthread_mutex_lock(&server->set->lock);
    list_for_each (struct remote, remote, &server->copies, link) {
        if (remote->memory && (!root || remote->memory->root == root))
            empty(remote);
    }
    pthread_mutex_unlock(&server->set->lock);
}

size_t server_drop_abandoned(struct server *server)
{
    size_t bytes = 0;
    pthread_mutex_lock(&server->set->lock);
    list_for_each (struct remote, remote, &server->copies, link) {
        if (remote->abandoned || (remote->memory && !memory_is_wanted(remote->memory->root))) {
            bytes += remote->abandoned;
            empty(remote);
        }
    }
    pthread_mutex_unlock(&server->set->lock);
    return bytes;
}

void server_close(struct server *server)
{
    pthread_mutex_lock(&server->set->lock);
    list_for_each (struct remote, remote, &server->copies, link)
        empty(remote);
    lane_close(&server->lane);
    pthread_mutex_unlock(&server->set->lock);
}

void remote_abandon(struct servers *servers, struct remote *remote, size_t bytes)
{
    remote->abandoned = bytes;
    servers->has_abandoned = true;
}

void remote_set(struct server *server, struct remote *remote, struct remote value)
{
    remote->name = value.name;
    remote->server = server;
    remote->bytes = value.bytes;
    remote->memory = value.memory;
    remote->details = value.details;
    remote->forget = value.forget;
    list_append(&server->copies, &remote->link);
    if (remote->abandoned)
        server->set->has_abandoned = true;
}

void remote_replace(struct server *server, struct remote *remote, struct remote value)
{
    pthread_mutex_lock(&server->set->lock);
    empty(remote);
    remote_set(server, remote, value);
    pthread_mutex_unlock(&server->set->lock);
}

void remote_drop(struct servers *servers, struct remote *remote)
{
    pthread_mutex_lock(&servers->lock);
    empty(remote);
    pthread_mutex_unlock(&servers->lock);
}
