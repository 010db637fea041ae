#include "wire/compressor.h"

#include "common/clock.h"
#include "common/macros.h"

#include <lz4.h>

#define ASSUMED_LINK_RATE 100000000
#define SMALLEST_CHUNK 512

/* A link that measures faster than this was timed by the processors at its ends, which expanding
 * and every page fault hold up too. Only a clear gain there is a real one. */
#define PROCESSOR_BOUND_RATE 500e6
#define CLEAR_GAIN 4

/* Random data is tried once in this many bytes, and data that begins to compress is noticed as
 * soon. */
#define LONGEST_PAUSE (8 * MIB)

/* The thread's own time, so that being preempted does not count against compression. */
static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return clock_seconds(clock_ns(now));
}

size_t compressor_try(struct compressor *compressor, const void *chunk, size_t size, void *block)
{
    if (size < SMALLEST_CHUNK || compressor->link_rate == UINT64_MAX)
        return 0;
    if (compressor->pause_left > 0) {
        compressor->pause_left -= MIN(compressor->pause_left, size);
        return 0;
    }

    double start = cpu_seconds();
    size_t packed = (size_t)LZ4_compress_default(chunk, block, (int)size, (int)(size - size / 32));
    double spent = cpu_seconds() - start;

    double rate = compressor->link_rate ? (double)compressor->link_rate : ASSUMED_LINK_RATE;
    double margin = rate > PROCESSOR_BOUND_RATE ? CLEAR_GAIN : 1;
    if (packed > 0 && (double)(size - packed) / rate > margin * spent) {
        compressor->pause = 0;
    } else {
        /* A link that is slow beside LZ4 loses nothing by a try, and much by a missed chunk. */
        double longest = MIN(spent * rate * 64, (double)LONGEST_PAUSE);
        compressor->pause_left = compressor->pause;
        compressor->pause = MIN(2 * compressor->pause + size, (size_t)longest);
    }
    return packed;
}
