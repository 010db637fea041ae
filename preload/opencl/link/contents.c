#include "preload/opencl/link/contents.h"

#include "common/array.h"
#include "common/hash.h"
#include "common/random.h"
#include "preload/opencl/link/session.h"
#include "wire/crypto.h"

#include <errno.h>
#include <xxhash.h>

#define SMALLEST_CONTENT (8 * KIB)
#define WORTH_A_ROUND_TRIP (64 * KIB)
#define SAMPLES 64
#define SAMPLE_SIZE 32

struct met {
    uint64_t fingerprint;
    uint64_t place;
};

struct recalled {
    uint64_t fingerprint;
    bool is_held;
    uint8_t digest[CRYPTO_DIGEST_SIZE];
};

void contents_destroy(struct contents *contents)
{
    free(contents->met);
    free(contents->recalled);
}

/* Costs a frame next to nothing. The samples fall at random, so as not to keep to a picture's
 * border or a table's padding. It is 0 for what looks like zeros, which memos do not send. */
uint64_t contents_fingerprint(const void *host, const struct box *box)
{
    if (box_bytes(box) < SMALLEST_CONTENT)
        return 0;
    static const uint8_t zeros[SAMPLES][SAMPLE_SIZE];
    uint8_t samples[SAMPLES][SAMPLE_SIZE] = {{0}};
    size_t size = box_bytes(box), stride = size / SAMPLES;
    uint64_t seed = 0;
    for (size_t i = 0, run; i < SAMPLES; i++) {
        size_t offset = box_run(box, i * stride + (size_t)random_below(&seed, stride), &run);
        memcpy(samples[i], (const char *)host + offset, MIN(run, SAMPLE_SIZE));
    }
    if (memcmp(samples, zeros, sizeof samples) == 0)
        return 0;
    return XXH3_64bits_withSeed(samples, sizeof samples, size);
}

static bool fits(const Wire__Limits *limits, size_t size)
{
    return size >= SMALLEST_CONTENT && size <= MIN(limits->memo_bytes, limits->content_bytes);
}

bool contents_seem_cached(const struct session *session, uint64_t fingerprint)
{
    const Wire__Welcome *greeting = session->greeting;
    for (size_t i = 0; fingerprint && greeting && i < greeting->n_cached; i++) {
        if (greeting->cached[i] == fingerprint)
            return true;
    }
    return false;
}

uint64_t contents_meet(struct session *session, const Wire__Place *target, const void *host,
                       const struct box *box, bool takes_frames)
{
    struct contents *contents = &session->contents;
    const Wire__Limits *limits = session->welcome->limits;
    if (!fits(limits, box_bytes(box)) || contents->met_count == WIRE_MOST_CONTENTS ||
        contents->met_bytes / 2 > limits->content_bytes)
        return 0;
    const uint64_t place[] = {target->memory, target->x, target->y, target->z};
    struct met met = {contents_fingerprint(host, box), XXH3_64bits(place, sizeof place)};
    for (size_t i = 0; i < contents->met_count; i++) {
        const struct met *earlier = &contents->met[i];
        if (earlier->fingerprint == met.fingerprint ||
            (earlier->place == met.place && !takes_frames))
            return 0;
    }
    if (!met.fingerprint ||
        ARRAY_RESERVE(contents->met, contents->met_capacity, contents->met_count + 1) < 0)
        return 0;
    contents->met[contents->met_count++] = met;
    contents->met_bytes += box_bytes(box);
    return met.fingerprint;
}

void contents_offer(const struct session *session, uint64_t fingerprint, const void *host,
                    const struct box *box, Wire__Write *write)
{
    if (!fingerprint || session->home->has_lost_offers)
        return;
    write->fingerprint = fingerprint;
    for (size_t done = 0, size; done < box_bytes(box); done += size) {
        size_t offset = box_run(box, done, &size);
        const uint64_t chain[] = {write->checksum, hash_64((const char *)host + offset, size)};
        write->checksum = hash_64(chain, sizeof chain);
    }
}

static const struct recalled *find_recalled(const struct contents *contents, uint64_t fingerprint)
{
    for (size_t i = 0; i < contents->recalled_count; i++) {
        if (contents->recalled[i].fingerprint == fingerprint)
            return &contents->recalled[i];
    }
    return NULL;
}

bool contents_ask(struct session *session, uint64_t fingerprint)
{
    const struct recalled *recalled = find_recalled(&session->contents, fingerprint);
    if (recalled)
        return recalled->is_held;
    while (!session->greeting && session->contents.met_bytes >= WORTH_A_ROUND_TRIP &&
           !session_is_lost(session))
        stream_stall(session);
    Wire__Recall recall = WIRE__RECALL__INIT;
    recall.fingerprint = fingerprint;
    Wire__Command command = WIRE_COMMAND(RECALL, recall, &recall);
    if (!contents_seem_cached(session, fingerprint) ||
        stream_send(session, &command, (struct entry){0}) != CL_SUCCESS)
        return false;
    session->contents.asking = command.sequence;
    stream_flush(session);
    return true;
}

bool contents_are_held(struct session *session, uint64_t fingerprint, const uint8_t *digest)
{
    while (session->contents.asking && !session_is_lost(session))
        stream_stall(session);
    const struct recalled *recalled = find_recalled(&session->contents, fingerprint);
    return recalled && recalled->is_held &&
           memcmp(recalled->digest, digest, sizeof recalled->digest) == 0;
}

int contents_take_answer(struct contents *contents, const Wire__Reply *reply)
{
    size_t count = contents->recalled_count + reply->recalled->n_contents;
    if (!contents->asking || reply->sequence != contents->asking || count > WIRE_MOST_CONTENTS)
        return -EBADMSG;
    if (ARRAY_RESERVE(contents->recalled, contents->recalled_capacity, count) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < reply->recalled->n_contents; i++) {
        const Wire__Content *content = reply->recalled->contents[i];
        struct recalled *recalled = &contents->recalled[contents->recalled_count++];
        recalled->fingerprint = content->fingerprint;
        recalled->is_held = content->digest.len == sizeof recalled->digest;
        if (recalled->is_held)
            memcpy(recalled->digest, content->digest.data, sizeof recalled->digest);
    }
    contents->asking = 0;
    return 0;
}
