#include "rpcd/listener/eviction.h"

#include "common/clock.h"
#include "common/macros.h"
#include "rpcd/tree.h"

#include <fcntl.h>

/* A key's folder, and in it one for each driver, which the driver makes only as it starts. */
#define LASTING_LEVELS 2

/* Each class of age is twice as long as the one before. */
#define AGE_CLASSES 64

struct eviction {
    uint64_t now_ns;
    uint64_t sparing_ns;
    uint64_t total;
    uint64_t bytes[AGE_CLASSES]; /* at first all that may go, and then what is still to */
};

static uint64_t size_of(const struct tree_entry *entry)
{
    return (uint64_t)entry->status.st_blocks * 512;
}

static uint64_t age_ns(const struct eviction *eviction, struct timespec time)
{
    return eviction->now_ns - MIN(clock_ns(time), eviction->now_ns);
}

static bool may_go(const struct eviction *eviction, const struct tree_entry *entry)
{
    return age_ns(eviction, entry->status.st_ctim) > eviction->sparing_ns &&
           (!S_ISDIR(entry->status.st_mode) || entry->depth >= LASTING_LEVELS);
}

/* Our own walk reads a folder, so only a file's time of access tells of its use. */
static size_t class_of(const struct eviction *eviction, const struct tree_entry *entry)
{
    uint64_t age = age_ns(eviction, entry->status.st_mtim);
    if (!S_ISDIR(entry->status.st_mode))
        age = MIN(age, age_ns(eviction, entry->status.st_atim));
    return (size_t)(AGE_CLASSES - 1 - __builtin_clzll(age | 1));
}

static bool count(void *context, const struct tree_entry *entry)
{
    struct eviction *eviction = context;
    eviction->total += size_of(entry);
    if (may_go(eviction, entry))
        eviction->bytes[class_of(eviction, entry)] += size_of(entry);
    return false;
}

static bool evict(void *context, const struct tree_entry *entry)
{
    struct eviction *eviction = context;
    uint64_t *due = &eviction->bytes[class_of(eviction, entry)];
    if (!may_go(eviction, entry))
        return false;
    if (S_ISDIR(entry->status.st_mode))
        return true;
    bool goes = *due > 0;
    *due -= MIN(*due, size_of(entry));
    return goes;
}

static struct eviction survey(const char *path, uint64_t sparing_ms)
{
    /* Files are stamped by this clock. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    struct eviction eviction = {.now_ns = clock_ns(now), .sparing_ns = sparing_ms * NS_PER_MS};
    tree_walk(AT_FDCWD, path, count, &eviction);
    return eviction;
}

uint64_t eviction_run(const char *path, uint64_t limit, uint64_t sparing_ms)
{
    struct eviction eviction = survey(path, sparing_ms);
    if (eviction.total <= limit)
        return eviction.total;
    uint64_t excess = eviction.total - limit / 4 * 3;
    for (size_t i = AGE_CLASSES; i-- > 0;) {
        eviction.bytes[i] = MIN(eviction.bytes[i], excess);
        excess -= eviction.bytes[i];
    }
    tree_walk(AT_FDCWD, path, evict, &eviction);
    return survey(path, sparing_ms).total;
}
