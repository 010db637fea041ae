#include "preload/browser/ring.h"

#include "common/macros.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define PATH_VARIABLE "EOFFLOAD_BROWSER_RING"
#define SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

/* A slot still unfinished after this many later events belongs to a writer that died. */
#define ABANDONED_AFTER 16

void ring_write(struct ring *ring, const struct event *event)
{
    uint32_t number = atomic_fetch_add(&ring->written, 1);
    struct ring_slot *slot = &ring->slots[number % RING_SLOTS];
    uint32_t words[ARRAY_SIZE(slot->words)];
    memcpy(words, event, sizeof words);
    atomic_store_explicit(&slot->stamp, number, memory_order_relaxed);
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        atomic_store_explicit(&slot->words[i], words[i], memory_order_release);
    atomic_store(&slot->stamp, number + 1);
}

static bool read_slot(struct ring *ring, uint32_t number, struct event *event)
{
    struct ring_slot *slot = &ring->slots[number % RING_SLOTS];
    if (atomic_load(&slot->stamp) != number + 1)
        return false;
    uint32_t words[ARRAY_SIZE(slot->words)];
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        words[i] = atomic_load_explicit(&slot->words[i], memory_order_acquire);
    memcpy(event, words, sizeof words);
    return atomic_load(&slot->stamp) == number + 1;
}

bool ring_read(struct ring *ring, uint32_t *position, struct event *event)
{
    uint32_t written = atomic_load(&ring->written);
    if (written - *position > RING_SLOTS)
        *position = written - RING_SLOTS;
    while (*position != written) {
        bool whole = read_slot(ring, *position, event);
        if (!whole && written - *position <= ABANDONED_AFTER)
            return false;
        ++*position;
        if (whole)
            return true;
    }
    return false;
}

static struct ring *map(int fd)
{
    void *memory = mmap(NULL, sizeof(struct ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* Chromium closes every descriptor in its children, so they reopen ours through /proc. */
static struct ring *share(int fd)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), fd);
    if (ftruncate(fd, sizeof(struct ring)) < 0 || fcntl(fd, F_ADD_SEALS, SEALS) < 0 ||
        setenv(PATH_VARIABLE, path, 1) < 0)
        return NULL;
    return map(fd);
}

struct ring *ring_create_shared(void)
{
    int fd = memfd_create("eoffload-frames", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    struct ring *ring = fd < 0 ? NULL : share(fd);
    if (!ring)
        cleanup_close(&fd);
    return ring;
}

struct ring *ring_open_shared(void)
{
    const char *path = getenv(PATH_VARIABLE);
    AUTO_CLOSE int fd = path ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_size != sizeof(struct ring))
        return NULL;
    int seals = fcntl(fd, F_GET_SEALS);
    return seals >= 0 && (seals & SEALS) == SEALS ? map(fd) : NULL;
}
