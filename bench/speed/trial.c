#include "bench/speed/trial.h"

#include "common/clock.h"
#include "common/options.h"
#include "common/random.h"
#include "common/text.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

void trial_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(STATUS_FAILED);
}

void *trial_reallocate(void *old, size_t size)
{
    free(old);
    void *bytes = malloc(size);
    if (!bytes)
        trial_fail("no memory for %zu bytes", size);
    return memset(bytes, 1, size);
}

void trial_fill_random(void *bytes, size_t size)
{
    static uint64_t state;
    uint64_t seed = state ? state : clock_now_ns();
    for (size_t done = 0; done < size; done += sizeof seed) {
        uint64_t bits = random_next(&seed);
        memcpy((char *)bytes + done, &bits, MIN(sizeof bits, size - done));
    }
    state = seed;
}

/* PoCL-Remote's client reads descriptor 0, so the requests move, and a silent pipe stands there. */
static FILE *take_standard_input(void)
{
    int requests = dup(STDIN_FILENO), silent[2];
    FILE *file = requests < 0 ? NULL : fdopen(requests, "r");
    if (!file || pipe(silent) < 0 || dup2(silent[0], STDIN_FILENO) < 0)
        trial_fail("cannot move standard input: %s", strerror(errno));
    return file;
}

static uint64_t next_count(char **rest)
{
    const char *word = strsep(rest, " ");
    uint64_t count;
    if (!word || text_parse_unsigned(word, &count) < 0 || count == 0 || count > UINT32_MAX)
        trial_fail("expected TRIAL SIZE ROUNDS, with both numbers from 1 to %u", UINT32_MAX);
    return count;
}

static void answer(const struct trial *trial, char *request)
{
    const char *name = strsep(&request, " ");
    while (trial->name && strcmp(trial->name, name) != 0)
        trial++;
    if (!trial->name)
        trial_fail("there is no trial \"%s\"", name);
    struct attempt attempt = {.on_server = true};
    attempt.size = (size_t)next_count(&request);
    attempt.rounds = next_count(&request);
    trial->run(&attempt);
    printf("{\"seconds\":%.9f,\"on_server\":%s}\n",
           clock_seconds(attempt.timed_ns) / (double)attempt.rounds,
           attempt.on_server ? "true" : "false");
    fflush(stdout);
}

int trial_serve(const struct trial *trials)
{
    AUTO_FCLOSE FILE *requests = take_standard_input();
    char line[128];
    while (fgets(line, sizeof line, requests))
        answer(trials, text_trim(line));
    return STATUS_DONE;
}
