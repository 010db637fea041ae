#include "rpcd/worker/sightings.h"

#include "common/macros.h"

#include <fcntl.h>
#include <string.h>

#define BUCKETS 8192
#define WAYS 8

struct sighting {
    uint64_t hash;
    uint64_t admitted_ns;
};

int sightings_open(int folder)
{
    return openat(folder, "sightings", O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
}

bool sightings_admit(int table, uint64_t hash, uint64_t since_ns, uint64_t now_ns)
{
    struct sighting bucket[WAYS] = {{0}}; /* the latest first */
    off_t offset = (off_t)(hash % BUCKETS * sizeof bucket);
    if (pread(table, bucket, sizeof bucket, offset) < 0)
        return false;
    size_t way = 0;
    while (way < WAYS - 1 && bucket[way].hash != hash)
        way++;
    bool was_seen = bucket[way].hash == hash;
    if (was_seen && bucket[way].admitted_ns >= since_ns && bucket[way].admitted_ns <= now_ns)
        return false;
    memmove(bucket + 1, bucket, way * sizeof *bucket);
    bucket[0] = (struct sighting){hash, was_seen ? now_ns : 0};
    return pwrite(table, bucket, sizeof bucket, offset) == sizeof bucket && was_seen;
}
