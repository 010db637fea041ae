#include "rpcd/listener/keys.h"

#include "rpcd/listener/server.h"

#include <errno.h>
#include <sys/stat.h>
#include <xxhash.h>

#define LOOK_INTERVAL_MS 500

static uint64_t fingerprint(const struct path_list *files)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < files->count; i++) {
        struct stat status = {0};
        stat(files->paths[i], &status);
        const int64_t marks[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                                 status.st_ctim.tv_nsec};
        hash = XXH64(marks, sizeof marks, hash);
    }
    return hash;
}

static const struct path_list *files_of(const struct keys *keys)
{
    return &keys->server->config->key_files;
}

int keys_load(struct keys *keys, struct server *server, struct error *error)
{
    *keys = (struct keys){.server = server};
    const struct path_list *files = files_of(keys);
    keys->loaded = keys->added_from = fingerprint(files);
    for (size_t i = 0; i < files->count; i++) {
        int result = key_ring_add_file(&keys->ring, files->paths[i], error);
        if (result < 0)
            return result;
    }
    if (files->count > 0 && keys->ring.count == 0)
        log_warn(
            "key file \"%s\" holds no key, so nobody can connect until eoffload invite adds one",
            files->paths[0]);
    return 0;
}

void keys_reload(struct keys *keys)
{
    const struct path_list *files = files_of(keys);
    struct key_ring ring = {0};
    keys->loaded = fingerprint(files);
    for (size_t i = 0; i < files->count; i++) {
        struct error error;
        int result = key_ring_add_file(&ring, files->paths[i], &error);
        if (result < 0)
            log_warn("%s; %s", error.message,
                     result == -ENOENT ? "its keys are revoked" : "keeping the old keys");
        if (result < 0 && result != -ENOENT) {
            key_ring_clear(&ring);
            return;
        }
    }
    for (size_t i = 0; i < keys->ring.count; i++) {
        if (!key_ring_find(&ring, keys->ring.keys[i].id))
            cache_forget_key(&keys->server->cache, keys->ring.keys[i].id,
                             keys->server->config->worker.user);
    }
    key_ring_clear(&keys->ring);
    keys->ring = ring;
    if (files->count > 0) {
        pool_apply_keys(&keys->server->pool);
        log_write(ring.count ? LOG_LEVEL_INFO : LOG_LEVEL_WARN, "reloaded %zu keys", ring.count);
    }
}

/* Faults are left for the reload that follows to report. */
void keys_add_new(struct keys *keys)
{
    const struct path_list *files = files_of(keys);
    uint64_t now = fingerprint(files);
    if (now == keys->loaded || now == keys->added_from)
        return;
    keys->added_from = now;
    for (size_t i = 0; i < files->count; i++)
        key_ring_add_file(&keys->ring, files->paths[i], NULL);
}

static void look(uv_timer_t *timer)
{
    struct keys *keys = timer->data;
    uint64_t now = fingerprint(files_of(keys));
    if (now != keys->loaded && now == keys->looked_at)
        keys_reload(keys);
    keys->looked_at = now;
}

void keys_start(struct keys *keys)
{
    uv_timer_init(&keys->server->loop, &keys->timer);
    keys->timer.data = keys;
    if (files_of(keys)->count > 0)
        uv_timer_start(&keys->timer, look, LOOK_INTERVAL_MS, LOOK_INTERVAL_MS);
}

void keys_stop(struct keys *keys)
{
    uv_close((uv_handle_t *)&keys->timer, NULL);
}
