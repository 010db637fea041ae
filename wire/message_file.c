#include "wire/message_file.h"

#include "common/file.h"
#include "wire/protocol.h"
#include "wire/unpack.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define FILE_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
#define LARGEST_FILE (2 * WIRE_MESSAGE_LIMIT)
#define CHECKSUM_SIZE sizeof(XXH64_canonical_t)

static XXH64_canonical_t checksum(const uint8_t *bytes, size_t size)
{
    XXH64_canonical_t sum;
    XXH64_canonicalFromHash(&sum, XXH3_64bits(bytes, size));
    return sum;
}

void *message_file_read(const char *path, const ProtobufCMessageDescriptor *type,
                        struct arena *arena)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | FILE_FLAGS);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_uid != geteuid() ||
        status.st_size < (off_t)CHECKSUM_SIZE || status.st_size > (off_t)LARGEST_FILE)
        return NULL;
    size_t size = (size_t)status.st_size - CHECKSUM_SIZE;
    AUTO_FREE uint8_t *bytes = malloc(size + CHECKSUM_SIZE);
    if (!bytes || read(fd, bytes, size + CHECKSUM_SIZE) != status.st_size ||
        memcmp(checksum(bytes, size).digest, bytes + size, CHECKSUM_SIZE) != 0)
        return NULL;
    /* rpcd's sandbox does not let a worker set a file's times. */
    return ftruncate(fd, status.st_size) < 0 ? NULL : unpack_message(arena, type, bytes, size);
}

void message_file_write(const char *path, const ProtobufCMessage *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    AUTO_FREE uint8_t *bytes = size <= LARGEST_FILE ? malloc(size + CHECKSUM_SIZE) : NULL;
    AUTO_FREE char *folder = strdup(path);
    unlink(path);
    if (!bytes || !folder || file_make_directories(dirname(folder), 0700) < 0)
        return;
    protobuf_c_message_pack(message, bytes);
    memcpy(bytes + size, checksum(bytes, size).digest, CHECKSUM_SIZE);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | FILE_FLAGS, 0600);
    if (fd >= 0 && file_write_all(fd, bytes, size + CHECKSUM_SIZE) < 0)
        unlink(path);
}
