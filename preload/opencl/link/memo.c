#include "preload/opencl/link/memo.h"

#include "preload/opencl/link/lane.h"
#include "preload/opencl/link/session.h"
#include "wire/crypto.h"

#include <xxhash.h>

/* Above gigabit Ethernet, hashing and the server's extra copy cost more than they may save. */
#define FASTEST_LINK_BYTES_PER_S 150e6
#define SMALLEST_MEMO (8 * KIB)

#define SMALLEST_BLOCK 512
#define BLOCKS_IN_A_MEMO 8192
#define PIECE (256 * KIB)

#define MOST_MEMOS 1024
#define MOST_HASHES (4 * MIB / sizeof(XXH128_hash_t))
#define SAMPLES 8

struct memo {
    struct list link;
    uint64_t name;
    bool made; /* on the server */
    size_t size;
    uint64_t memory; /* where it was last written */
    uint64_t origin[3];
    XXH128_hash_t hashes[]; /* all zero for a block of zeros */
};

/* The bytes of one write. */
struct source {
    const void *host;
    const struct box *box;
    size_t size;
    size_t block;
};

static size_t block_size(size_t size)
{
    size_t block = SMALLEST_BLOCK;
    while (block < PIECE && size / block > BLOCKS_IN_A_MEMO)
        block *= 2;
    return block;
}

static size_t block_count(size_t size)
{
    return (size - 1) / block_size(size) + 1;
}

static XXH128_hash_t hash(const uint8_t *bytes, size_t size)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): no block is empty */
    bool zeros = bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
    return zeros ? (XXH128_hash_t){0} : XXH3_128bits(bytes, size);
}

/* Copies up to `size` bytes, and returns how many. What is hashed is then just what is sent, even
 * if the program changes its memory meanwhile. */
static size_t gather(const struct source *source, size_t start, size_t size, uint8_t *copy)
{
    size = MIN(size, source->size - start);
    for (size_t done = 0, run; done < size; done += run) {
        size_t offset = box_run(source->box, start + done, &run);
        run = MIN(run, size - done);
        memcpy(copy + done, (const char *)source->host + offset, run);
    }
    return size;
}

void memos_init(struct memos *memos)
{
    list_init(&memos->all);
}

void memos_destroy(struct memos *memos)
{
    list_for_each (struct memo, memo, &memos->all, link)
        free(memo);
    free(memos->piece);
}

static void forget(struct session *session, struct memo *memo)
{
    struct memos *memos = &session->memos;
    session_release_name(session, memo->name);
    memos->count--;
    memos->hash_count -= block_count(memo->size);
    memos->bytes -= memo->size;
    list_remove(&memo->link);
    free(memo);
}

static struct memo *find_by_target(struct memos *memos, const Wire__Place *target, size_t size)
{
    list_for_each (struct memo, memo, &memos->all, link)
        if (memo->memory == target->memory && memo->size == size && memo->origin[0] == target->x &&
            memo->origin[1] == target->y && memo->origin[2] == target->z)
            return memo;
    return NULL;
}

/* Many programs make a new buffer for the same data each time round. */
static struct memo *find_by_contents(struct memos *memos, const struct source *source)
{
    size_t blocks[SAMPLES], count = 0;
    XXH128_hash_t hashes[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        blocks[count] = block_count(source->size) * (2 * i + 1) / (2 * SAMPLES);
        size_t size = gather(source, blocks[count] * source->block, source->block, memos->piece);
        hashes[count] = hash(memos->piece, size);
        count += !XXH128_isEqual(hashes[count], (XXH128_hash_t){0});
    }
    list_for_each (struct memo, memo, &memos->all, link) {
        size_t same = 0;
        for (size_t i = 0; memo->size == source->size && i < count; i++)
            same += XXH128_isEqual(hashes[i], memo->hashes[blocks[i]]) != 0;
        if (same && 4 * same >= 3 * count)
            return memo;
    }
    return NULL;
}

static struct memo *create(struct session *session, size_t size)
{
    struct memos *memos = &session->memos;
    const Wire__Limits *limits = session->welcome->limits;
    /* Memos are objects too, and must leave room for the program's own. */
    uint64_t most = MIN(limits->objects / 64, MOST_MEMOS);
    size_t count = block_count(size);
    if (most == 0 || count > MOST_HASHES)
        return NULL;
    while (memos->count >= most || memos->hash_count + count > MOST_HASHES ||
           size > limits->memo_bytes - memos->bytes)
        forget(session, CONTAINER_OF(memos->all.next, struct memo, link));

    AUTO_FREE struct memo *memo = calloc(1, sizeof *memo + count * sizeof *memo->hashes);
    if (!memo || session->live_names >= limits->objects / 2 ||
        session_new_name(session, &memo->name) != CL_SUCCESS)
        return NULL;
    memo->size = size;
    list_init(&memo->link);
    memos->count++;
    memos->hash_count += count;
    memos->bytes += size;
    return TAKE(memo);
}

/* Returns false without memory. */
static bool prepare(struct session *session)
{
    struct memos *memos = &session->memos;
    if (memos->in_doubt)
        list_for_each (struct memo, doubted, &memos->all, link)
            forget(session, doubted);
    memos->in_doubt = false;
    return memos->piece || (memos->piece = malloc(PIECE));
}

static struct memo *choose(struct session *session, const Wire__Place *target,
                           const struct source *source)
{
    if (source->size < SMALLEST_MEMO || source->size > session->welcome->limits->memo_bytes ||
        !prepare(session))
        return NULL;
    struct memo *memo = find_by_target(&session->memos, target, source->size);
    memo = memo ? memo : find_by_contents(&session->memos, source);
    return memo ? memo : create(session, source->size);
}

static void note_use(struct memos *memos, struct memo *memo, const Wire__Place *target)
{
    memo->memory = target->memory;
    memo->origin[0] = target->x;
    memo->origin[1] = target->y;
    memo->origin[2] = target->z;
    list_remove(&memo->link);
    list_append(&memos->all, &memo->link);
}

/* Gives the memo the source's hashes, as if it had been sent. */
static bool take_digest(struct memo *memo, const struct source *source, uint8_t *piece,
                        uint8_t digest[CRYPTO_DIGEST_SIZE])
{
    struct crypto_hasher *hasher = crypto_hasher_create();
    for (size_t start = 0; start < source->size; start += PIECE) {
        size_t size = gather(source, start, PIECE, piece);
        crypto_hasher_add(hasher, piece, size);
        for (size_t offset = 0; offset < size; offset += source->block)
            memo->hashes[(start + offset) / source->block] =
                hash(piece + offset, MIN(source->block, size - offset));
    }
    return crypto_hasher_end(hasher, digest);
}

/* Makes a memo of what an earlier run has left in the content cache, or returns NULL. */
static struct memo *recall(struct lane *lane, const Wire__Place *target,
                           const struct source *source, uint64_t fingerprint)
{
    struct session *session = lane->session;
    if (!fingerprint || !contents_ask(session, fingerprint))
        return NULL;
    struct memo *memo = prepare(session) ? create(session, source->size) : NULL;
    uint8_t digest[CRYPTO_DIGEST_SIZE] = {0};
    bool is_hashed = memo && take_digest(memo, source, session->memos.piece, digest);
    bool is_held = contents_are_held(session, fingerprint, digest) && is_hashed;
    if (is_held) {
        Wire__Keep keep = WIRE__KEEP__INIT;
        keep.id = memo->name;
        keep.new_size = memo->size;
        keep.digest = (ProtobufCBinaryData){sizeof digest, digest};
        memo->made = stream_send(session, &WIRE_COMMAND(KEEP, keep, &keep),
                                 (struct entry){.lane = lane}) == CL_SUCCESS;
    }
    if (memo && !memo->made)
        forget(session, TAKE(memo));
    struct memo *outdated = memo ? find_by_target(&session->memos, target, source->size) : NULL;
    if (outdated)
        forget(session, outdated);
    return memo;
}

/* Notes the runs of blocks that have changed in `keep`, and packs their bytes at the start of
 * `piece`. Returns how many bytes that is. */
static size_t compare(struct memo *memo, size_t block, size_t start, uint8_t *piece, size_t size,
                      Wire__Keep *keep)
{
    size_t packed = 0, run_end = SIZE_MAX;
    for (size_t offset = 0; offset < size; offset += block) {
        size_t part = MIN(block, size - offset);
        XXH128_hash_t now = hash(piece + offset, part);
        XXH128_hash_t *before = &memo->hashes[(start + offset) / block];
        if (XXH128_isEqual(now, *before))
            continue;
        *before = now;
        if (offset != run_end) {
            keep->runs[keep->n_runs++] = start + offset;
            keep->runs[keep->n_runs++] = 0;
        }
        keep->runs[keep->n_runs - 1] += part;
        run_end = offset + part;
        if (packed != offset)
            memmove(piece + packed, piece + offset, part);
        packed += part;
    }
    return packed;
}

static cl_int send_piece(struct lane *lane, struct memo *memo, const struct source *source,
                         size_t start, size_t *bytes_sent)
{
    struct session *session = lane->session;
    uint8_t *piece = session->memos.piece;
    uint64_t runs[PIECE / SMALLEST_BLOCK];
    Wire__Keep keep = WIRE__KEEP__INIT;
    keep.id = memo->name;
    keep.new_size = memo->made ? 0 : memo->size;
    keep.runs = runs;
    size_t size = gather(source, start, PIECE, piece);
    size_t packed = compare(memo, source->block, start, piece, size, &keep);
    if (memo->made && packed == 0)
        return CL_SUCCESS;

    memo->made = true;
    *bytes_sent += packed;
    cl_int status =
        stream_send(session, &WIRE_COMMAND(KEEP, keep, &keep), (struct entry){.lane = lane});
    return status == CL_SUCCESS ? stream_send_bytes(session, piece, packed) : status;
}

cl_int memo_update(struct lane *lane, const Wire__Place *target, const void *host,
                   const struct box *box, struct memo_update *update)
{
    struct session *session = lane->session;
    struct source source = {host, box, box_bytes(box), block_size(box_bytes(box))};
    bool is_slow = session->gauge.link.up_bytes_per_s <= FASTEST_LINK_BYTES_PER_S;
    uint64_t fingerprint = contents_meet(session, target, host, box, is_slow);
    struct memo *recalled = recall(lane, target, &source, fingerprint);
    struct memo *memo = recalled || !is_slow ? recalled : choose(session, target, &source);
    *update = (struct memo_update){memo ? memo->name : 0, .offer = recalled ? 0 : fingerprint};
    if (memo)
        note_use(&session->memos, memo, target);
    if (!memo || recalled)
        return CL_SUCCESS;

    cl_int status = CL_SUCCESS;
    for (size_t start = 0; status == CL_SUCCESS && start < source.size; start += PIECE)
        status = send_piece(lane, memo, &source, start, &update->bytes_sent);
    if (status != CL_SUCCESS)
        forget(session, memo);
    return status;
}
