/* docs/programs.md gives the format of an entry. */
#include "preload/opencl/source/binary_cache.h"

#include "common/file.h"
#include "common/folder.h"
#include "common/text.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define MAGIC UINT64_C(0x64616f6c66666f65)
#define VERSION 1
#define LARGEST_ENTRY (64 * MIB)
#define DEEPEST_LINK 64

static void put_number(FILE *stream, uint64_t number)
{
    number = htole64(number);
    fwrite(&number, sizeof number, 1, stream);
}

static void put_text(FILE *stream, const char *bytes, size_t size)
{
    put_number(stream, size);
    fwrite(bytes, 1, size, stream);
}

static bool put_recipe(FILE *stream, const struct recipe *recipe, unsigned depth)
{
    put_number(stream, recipe->step);
    put_number(stream, recipe->is_il);
    put_text(stream, recipe->options, strlen(recipe->options));
    put_text(stream, recipe->text.bytes, recipe->text.size);
    put_number(stream, recipe->header_count);
    for (size_t i = 0; i < recipe->header_count; i++) {
        put_text(stream, recipe->headers[i].name, strlen(recipe->headers[i].name));
        put_text(stream, recipe->headers[i].bytes, recipe->headers[i].size);
    }
    put_number(stream, recipe->input_count);
    bool fits = depth < DEEPEST_LINK && ftello(stream) < (off_t)(LARGEST_ENTRY - sizeof(uint64_t));
    for (size_t i = 0; i < recipe->input_count && fits; i++)
        fits = put_recipe(stream, recipe->inputs[i], depth + 1);
    return fits;
}

/* The caller frees `*entry`, even after a failure. */
static int encode(const struct recipe *recipe, char **entry, size_t *size)
{
    FILE *stream = open_memstream(entry, size);
    if (!stream)
        return -ENOMEM;
    put_number(stream, MAGIC);
    put_number(stream, VERSION);
    bool fits = put_recipe(stream, recipe, 0);
    if (fflush(stream) == 0)
        put_number(stream, XXH3_64bits(*entry, *size));
    return !text_close_stream(stream) ? -ENOMEM : fits ? 0 : -EFBIG;
}

struct decoder {
    const char *next;
    size_t left;
    bool failed;
};

/* Fails, and yields 0, for a number above `most`. */
static uint64_t take_number(struct decoder *decoder, uint64_t most)
{
    uint64_t number = 0;
    if (decoder->left < sizeof number)
        decoder->failed = true;
    if (decoder->failed)
        return 0;
    memcpy(&number, decoder->next, sizeof number);
    decoder->next += sizeof number;
    decoder->left -= sizeof number;
    decoder->failed = le64toh(number) > most;
    return decoder->failed ? 0 : le64toh(number);
}

/* The number of items to come, of which each takes at least `least_size` bytes. */
static size_t take_count(struct decoder *decoder, size_t least_size)
{
    size_t left = decoder->left - MIN(decoder->left, sizeof(uint64_t));
    return (size_t)take_number(decoder, left / least_size);
}

static struct recipe_text take_text(struct decoder *decoder)
{
    struct recipe_text text = {0};
    size_t size = take_count(decoder, 1);
    decoder->failed |= recipe_text_fill(&text, decoder->next, size) < 0;
    decoder->next += size;
    decoder->left -= size;
    return text;
}

static void take_headers(struct decoder *decoder, struct recipe *recipe)
{
    size_t count = take_count(decoder, 2 * sizeof(uint64_t));
    recipe->headers = calloc(count + 1, sizeof *recipe->headers);
    decoder->failed |= !recipe->headers;
    while (!decoder->failed && recipe->header_count < count) {
        char *name = take_text(decoder).bytes;
        recipe->headers[recipe->header_count] = take_text(decoder);
        recipe->headers[recipe->header_count++].name = name;
    }
}

static struct recipe *take_recipe(struct decoder *decoder, unsigned depth)
{
    struct recipe *recipe = recipe_allocate((enum recipe_step)take_number(decoder, RECIPE_LINK));
    if (!recipe) {
        decoder->failed = true;
        return NULL;
    }
    recipe->is_il = take_number(decoder, 1);
    recipe->options = take_text(decoder).bytes;
    recipe->text = take_text(decoder);
    take_headers(decoder, recipe);
    size_t count = take_count(decoder, sizeof(uint64_t));
    recipe->inputs = calloc(count + 1, sizeof *recipe->inputs);
    decoder->failed |= !recipe->inputs || depth == DEEPEST_LINK;
    while (!decoder->failed && recipe->input_count < count)
        recipe->inputs[recipe->input_count++] = take_recipe(decoder, depth + 1);
    if (decoder->failed)
        recipe_release(TAKE(recipe));
    else
        recipe_identify(recipe);
    return recipe;
}

static struct recipe *decode(const char *entry, size_t size)
{
    if (size < sizeof(uint64_t))
        return NULL;
    struct decoder body = {.next = entry, .left = size - sizeof(uint64_t)};
    struct decoder checksum = {.next = entry + body.left, .left = sizeof(uint64_t)};
    if (take_number(&checksum, UINT64_MAX) != XXH3_64bits(entry, body.left) ||
        take_number(&body, UINT64_MAX) != MAGIC || take_number(&body, UINT64_MAX) != VERSION)
        return NULL;
    return take_recipe(&body, 0);
}

static char *entry_path(const char *folder, const void *binary, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(binary, size);
    return text_format("%s/%016" PRIx64 "%016" PRIx64, folder, hash.high64, hash.low64);
}

/* An entry decides what code runs, so one that another user could have written does not count. */
static struct recipe *load(const char *path)
{
    struct stat status;
    AUTO_FREE char *entry = NULL;
    size_t size;
    if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & (S_IWGRP | S_IWOTH)) || file_read(path, LARGEST_ENTRY, &entry, &size) < 0)
        return NULL;
    struct recipe *recipe = decode(entry, size);
    if (recipe)
        utimensat(AT_FDCWD, path, NULL, 0);
    return recipe;
}

int binary_cache_store(const void *binary, size_t size, const struct recipe *recipe)
{
    AUTO_FREE char *folder = file_user_path(USER_CACHE, "binaries");
    if (!folder)
        return -ENOENT;
    AUTO_FREE char *path = entry_path(folder, binary, size);
    if (!path)
        return -ENOMEM;
    struct recipe *stored = load(path);
    bool is_current = stored && stored->id == recipe->id;
    recipe_release(stored);
    if (is_current)
        return 0;

    AUTO_FREE char *entry = NULL;
    size_t entry_size;
    int result = encode(recipe, &entry, &entry_size);
    if (result == 0)
        result = file_make_directories(folder, 0700);
    if (result == 0) {
        result = file_write_atomic(path, entry, entry_size, 0600);
        folder_trim(folder, BINARY_CACHE_BYTES, BINARY_CACHE_ENTRIES);
    }
    return result;
}

struct recipe *binary_cache_find(const void *binary, size_t size)
{
    AUTO_FREE char *folder = file_user_path(USER_CACHE, "binaries");
    AUTO_FREE char *path = folder ? entry_path(folder, binary, size) : NULL;
    return path ? load(path) : NULL;
}
