#include "rpcd/listener/cache.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/thread.h"
#include "rpcd/listener/eviction.h"
#include "rpcd/room.h"
#include "rpcd/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define PROGRAMS "programs-1"
#define CONTENTS "contents-1"
#define TICK_MS 1000
#define LONGEST_BUILD_MS 60000

/* Rounds take at most one part in so many of a core, but come at least once a minute. */
#define REST_FACTOR 50
#define LONGEST_REST_NS (60 * NS_PER_S)

static int settle(struct cache *cache, const char *path)
{
    int result = file_make_directories(path, 0700);
    if (result < 0)
        return result;
    AUTO_FREE char *resolved = realpath(path, NULL);
    if (!resolved || access(resolved, W_OK | X_OK) < 0)
        return -errno;
    if (strlen(resolved) >= sizeof cache->root)
        return -ENAMETOOLONG;
    snprintf(cache->root, sizeof cache->root, "%s", resolved);
    return 0;
}

int cache_open(struct cache *cache, const struct config *config, struct error *error)
{
    *cache = (struct cache){.limit = config->cache_bytes,
                            .content_limit = config->worker.limits.content_bytes,
                            .had_clients = true};
    const char *root = config->cache_folder;
    AUTO_FREE char *usual = root ? NULL : file_user_path(USER_CACHE, "rpcd");
    int result = root || usual ? settle(cache, root ? root : usual) : -ENOENT;
    if (result < 0 && root && result != -ENOSPC && result != -EDQUOT)
        return error_set(error, result, "cannot use cache folder \"%s\": %s", root,
                         strerror(-result));
    cache->failing = result < 0;
    if (cache->failing)
        log_warn("there is no cache folder (%s), so compiled programs are not kept; name one with "
                 "--cache-dir",
                 strerror(-result));
    return 0;
}

static void *run_round(void *argument)
{
    struct cache *cache = argument;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" PROGRAMS, cache->root);
    uint64_t start_ns = clock_now_ns();
    cache->bytes = eviction_run(path, cache->limit, cache->sparing_ms);
    snprintf(path, sizeof path, "%s/" CONTENTS, cache->root);
    cache->content_bytes = eviction_run(path, cache->content_limit, 0);
    uint64_t end_ns = clock_now_ns();
    cache->next_round_ns = end_ns + MIN((end_ns - start_ns) * REST_FACTOR, LONGEST_REST_NS);
    return NULL;
}

static void on_tick(uv_timer_t *timer)
{
    struct cache *cache = timer->data;
    if (cache->has_thread && pthread_tryjoin_np(cache->thread, NULL) != 0)
        return;
    cache->has_thread = false;
    bool due = cache->had_clients || *cache->clients > 0 || cache->bytes > cache->limit;
    if (!due || clock_now_ns() < cache->next_round_ns)
        return;
    cache->had_clients = false;
    cache->sparing_ms = *cache->clients > 0 ? LONGEST_BUILD_MS : 0;
    cache->has_thread = thread_start(&cache->thread, "evict", run_round, cache) == 0;
}

void cache_start(struct cache *cache, uv_loop_t *loop, const size_t *clients)
{
    cache->clients = clients;
    uv_timer_init(loop, &cache->timer);
    cache->timer.data = cache;
    if (cache->root[0])
        uv_timer_start(&cache->timer, on_tick, TICK_MS, TICK_MS);
}

void cache_stop(struct cache *cache)
{
    if (cache->has_thread)
        pthread_join(cache->thread, NULL);
    uv_close((uv_handle_t *)&cache->timer, NULL);
}

/* With the user's name, since one user cannot use the files of another. */
static char *name_folder(const struct cache *cache, const char *kind, const char *key_id,
                         const char *user, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s/%s%s%s", cache->root, kind, key_id[0] ? key_id : "insecure",
             user[0] ? "." : "", user);
    return path;
}

void cache_add_worker(struct cache *cache, const char *key_id, struct worker_setup *setup)
{
    if (!cache->root[0])
        return;
    /* Without a key, anybody could fetch what others have uploaded. */
    if (key_id[0] && cache->content_limit > 0 &&
        file_make_directories(
            name_folder(cache, CONTENTS, key_id, setup->user, setup->content_folder), 0700) < 0)
        setup->content_folder[0] = '\0';
    int result = file_make_directories(
        name_folder(cache, PROGRAMS, key_id, setup->user, setup->cache_folder), 0700);
    bool failing = result < 0 || room_at(setup->cache_folder) < ROOM_FOR_BUILDS;
    if (failing && !cache->failing)
        log_warn("compiled programs are not kept for now, as \"%s\" cannot take them: %s",
                 cache->root,
                 result < 0 ? strerror(-result) : "its disk is nearly full, or mounted noexec");
    cache->failing = failing;
    if (failing)
        setup->cache_folder[0] = '\0';
}

void cache_forget_key(const struct cache *cache, const char *key_id, const char *user)
{
    char path[PATH_MAX];
    if (cache->root[0])
        tree_remove(AT_FDCWD, name_folder(cache, CONTENTS, key_id, user, path));
}

void cache_note_use(struct cache *cache)
{
    cache->had_clients = true;
}
