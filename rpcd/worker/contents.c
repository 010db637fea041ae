#include "rpcd/worker/contents.h"

#include "common/clock.h"
#include "rpcd/worker/allocate.h"
#include "rpcd/worker/content_file.h"
#include "rpcd/worker/peer.h"
#include "rpcd/worker/sightings.h"

#include <string.h>

/* A run that stored less would save less time than the round trip of a Recall takes. */
#define SMALLEST_LISTED_RUN (256 * KIB)

/* Hashing this much takes the client longer than a round trip, and is little to load in vain. */
#define RECALLED_AT_ONCE (64 * MIB)

struct content {
    struct content_file file;
    bool is_listed;
    bool was_recalled;
    uint8_t *bytes; /* from then until a memo takes them, unless they were damaged */
};

static uint64_t calendar_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return clock_ns(now);
}

/* The latest, if several runs have stored it. */
static struct content *find(const struct contents *contents, uint64_t fingerprint)
{
    for (size_t i = 0; i < contents->count; i++) {
        if (contents->items[i].file.fingerprint == fingerprint)
            return &contents->items[i];
    }
    return NULL;
}

static size_t end_of_run(const struct contents *contents, size_t index)
{
    size_t end = index;
    while (end < contents->count &&
           contents->items[end].file.run == contents->items[index].file.run)
        end++;
    return end;
}

static void list(struct contents *contents, Wire__Welcome *welcome)
{
    welcome->cached = contents->listed = allocate(contents->count + 1, sizeof *contents->listed);
    for (size_t first = 0, end; first < contents->count; first = end) {
        end = end_of_run(contents, first);
        uint64_t bytes = 0;
        for (size_t i = first; i < end; i++)
            bytes += contents->items[i].file.size;
        for (size_t i = first; i < end && bytes >= SMALLEST_LISTED_RUN; i++) {
            contents->items[i].is_listed = true;
            welcome->cached[welcome->n_cached++] = contents->items[i].file.fingerprint;
        }
    }
}

void contents_open(struct contents *contents, int folder, Wire__Welcome *welcome)
{
    *contents = (struct contents){folder, -1, welcome->limits->content_bytes,
                                  welcome->limits->memo_bytes, .began_ns = calendar_ns()};
    size_t count;
    AUTO_FREE struct content_file *files = content_file_list(folder, &count);
    contents->count = MIN(count, WIRE_MOST_CONTENTS);
    contents->items = allocate(contents->count + 1, sizeof *contents->items);
    for (size_t i = 0; i < contents->count; i++)
        contents->items[i].file = files[i];
    list(contents, welcome);
}

void contents_close(struct contents *contents)
{
    if (!contents->items)
        return;
    for (size_t i = 0; i < contents->count; i++)
        free(contents->items[i].bytes);
    free(contents->items);
    free(contents->listed);
    cleanup_close(&contents->sightings);
}

static Wire__Content *load(struct contents *contents, struct content *content, struct arena *arena)
{
    content->was_recalled = true;
    if (content->file.size <= contents->most_held - contents->held_bytes)
        content->bytes = content_file_load(contents->folder, &content->file);
    Wire__Content *answer = allocate_message(arena, &wire__content__descriptor);
    answer->fingerprint = content->file.fingerprint;
    if (content->bytes) {
        contents->held_bytes += content->file.size;
        answer->digest = (ProtobufCBinaryData){CRYPTO_DIGEST_SIZE, content->file.digest};
    }
    return answer;
}

/* Those that were stored after it are the likeliest to be wanted next, and then those before. */
static void load_with_neighbours(struct contents *contents, size_t index, struct arena *arena,
                                 Wire__Recalled *recalled)
{
    size_t first = index, end = end_of_run(contents, index);
    while (first > 0 && contents->items[first - 1].file.run == contents->items[index].file.run)
        first--;
    recalled->contents = allocate_in(arena, end - first, sizeof(Wire__Content *));
    uint64_t bytes = 0;
    for (size_t step = 0; step < end - first; step++) {
        struct content *content = &contents->items[first + (index - first + step) % (end - first)];
        if (content->was_recalled)
            continue;
        if (bytes > 0 && content->file.size > RECALLED_AT_ONCE - MIN(bytes, RECALLED_AT_ONCE))
            break;
        bytes += content->file.size;
        recalled->contents[recalled->n_contents++] = load(contents, content, arena);
    }
}

void contents_recall(struct contents *contents, struct peer *peer, const Wire__Command *command)
{
    struct arena arena = {0};
    Wire__Recalled recalled = WIRE__RECALLED__INIT;
    const struct content *wanted = find(contents, command->recall->fingerprint);
    if (wanted && !wanted->was_recalled)
        load_with_neighbours(contents, (size_t)(wanted - contents->items), &arena, &recalled);
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.sequence = command->sequence;
    reply.kind_case = WIRE__REPLY__KIND_RECALLED;
    reply.recalled = &recalled;
    peer_send(peer, &reply);
    arena_clear(&arena);
}

uint8_t *contents_take(struct contents *contents, ProtobufCBinaryData digest, uint64_t size)
{
    for (size_t i = 0; i < contents->count && digest.len == CRYPTO_DIGEST_SIZE; i++) {
        struct content *content = &contents->items[i];
        if (content->bytes && content->file.size == size &&
            memcmp(content->file.digest, digest.data, digest.len) == 0) {
            content_file_touch(contents->folder, &content->file);
            contents->held_bytes -= size;
            return TAKE(content->bytes);
        }
    }
    return NULL;
}

bool contents_want(struct contents *contents, const Wire__Write *offer, uint64_t size)
{
    uint64_t fingerprint = offer->fingerprint;
    if (!fingerprint || size > contents->most_held ||
        size > contents->most_stored - contents->stored_bytes)
        return false;
    struct content *known = find(contents, fingerprint);
    if (known && !known->is_listed)
        return false;
    /* The client has found it damaged, or has other bytes now. */
    if (known) {
        content_file_remove(contents->folder, &known->file);
        contents->held_bytes -= known->bytes ? known->file.size : 0;
        free(TAKE(known->bytes));
    }
    if (contents->sightings < 0)
        contents->sightings = sightings_open(contents->folder);
    return sightings_admit(contents->sightings, fingerprint ^ offer->checksum, contents->began_ns,
                           calendar_ns());
}

void contents_store(struct contents *contents, uint64_t fingerprint, const void *bytes, size_t size)
{
    struct content_file file = {contents->began_ns, contents->stored_count++, fingerprint,
                                .size = size};
    if (content_file_store(contents->folder, &file, bytes))
        contents->stored_bytes += size;
}
