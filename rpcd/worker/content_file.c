#include "rpcd/worker/content_file.h"

#include "common/array.h"
#include "common/file.h"
#include "rpcd/room.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#define NUMBER "%016" PRIx64 "-"
#define NUMBER_LENGTH 17
#define NUMBERS 4
#define DIGEST_START ((size_t)NUMBERS * NUMBER_LENGTH)
#define NAME_LENGTH (DIGEST_START + 2 * (size_t)CRYPTO_DIGEST_SIZE)
#define FILE_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

/* Builds come first, and so does whatever else the disk is for. */
#define ROOM_TO_LEAVE (8 * ROOM_FOR_BUILDS)

/* Hashed while the processor's cache still has it. */
#define PIECE (256 * KIB)

struct name {
    char text[NAME_LENGTH + 1];
};

static struct name name_of(const struct content_file *file)
{
    struct name name;
    snprintf(name.text, sizeof name.text, NUMBER NUMBER NUMBER NUMBER, file->run, file->place,
             file->fingerprint, file->size);
    crypto_to_hex(file->digest, sizeof file->digest, name.text + DIGEST_START);
    return name;
}

static bool parse_name(const char *name, struct content_file *file)
{
    if (strlen(name) != NAME_LENGTH)
        return false;
    uint64_t *numbers[NUMBERS] = {&file->run, &file->place, &file->fingerprint, &file->size};
    for (size_t i = 0; i < NUMBERS; i++)
        *numbers[i] = strtoull(name + i * NUMBER_LENGTH, NULL, 16);
    return crypto_from_hex(name + DIGEST_START, file->digest, sizeof file->digest);
}

static int compare(const void *first, const void *second)
{
    const struct content_file *a = first, *b = second;
    if (a->run != b->run)
        return a->run > b->run ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

struct content_file *content_file_list(int folder, size_t *count)
{
    struct content_file *files = NULL;
    size_t capacity = 0;
    struct dirent **entries;
    int entry_count = scandirat(folder, ".", &entries, NULL, NULL);
    *count = 0;
    for (int i = 0; i < entry_count; i++) {
        if (ARRAY_RESERVE(files, capacity, *count + 1) == 0)
            *count += parse_name(entries[i]->d_name, &files[*count]);
        free(entries[i]);
    }
    if (entry_count >= 0)
        free(entries);
    if (files)
        qsort(files, *count, sizeof *files, compare);
    return files;
}

bool content_file_store(int folder, struct content_file *file, const void *bytes)
{
    if (room_in(folder) < file->size + ROOM_TO_LEAVE)
        return false;
    struct crypto_hasher *hasher = crypto_hasher_create();
    crypto_hasher_add(hasher, bytes, (size_t)file->size);
    if (!crypto_hasher_end(hasher, file->digest))
        return false;

    /* Other workers must not see half of it. What a killed one leaves is evicted in time. */
    struct name name = name_of(file), partial = name;
    partial.text[DIGEST_START] = '\0';
    AUTO_CLOSE int fd =
        openat(folder, partial.text, O_WRONLY | O_CREAT | O_EXCL | FILE_FLAGS, 0600);
    if (fd >= 0 && file_write_all(fd, bytes, (size_t)file->size) == 0 &&
        renameat(folder, partial.text, folder, name.text) == 0)
        return true;
    unlinkat(folder, partial.text, 0);
    return false;
}

static bool read_and_check(int fd, const struct content_file *file, uint8_t *bytes)
{
    struct crypto_hasher *hasher = crypto_hasher_create();
    size_t done = 0;
    for (ssize_t count; done < file->size; done += (size_t)count) {
        count = read(fd, bytes + done, (size_t)MIN(file->size - done, PIECE));
        if (count <= 0)
            break;
        crypto_hasher_add(hasher, bytes + done, (size_t)count);
    }
    uint8_t digest[CRYPTO_DIGEST_SIZE];
    return crypto_hasher_end(hasher, digest) && done == file->size &&
           memcmp(digest, file->digest, sizeof digest) == 0;
}

uint8_t *content_file_load(int folder, const struct content_file *file)
{
    AUTO_FREE uint8_t *bytes = malloc((size_t)file->size);
    if (!bytes)
        return NULL;
    AUTO_CLOSE int fd = openat(folder, name_of(file).text, O_RDONLY | O_NOATIME | FILE_FLAGS);
    if (fd >= 0 && read_and_check(fd, file, bytes))
        return TAKE(bytes);
    content_file_remove(folder, file);
    return NULL;
}

/* The sandbox does not let a worker set a file's times. */
void content_file_touch(int folder, const struct content_file *file)
{
    AUTO_CLOSE int fd = openat(folder, name_of(file).text, O_WRONLY | FILE_FLAGS);
    if (fd >= 0 && ftruncate(fd, (off_t)file->size) < 0)
        content_file_remove(folder, file);
}

void content_file_remove(int folder, const struct content_file *file)
{
    unlinkat(folder, name_of(file).text, 0);
}
