#include "preload/opencl/link/answers.h"

#include "common/circumstances.h"
#include "common/file.h"
#include "common/folder.h"
#include "common/text.h"
#include "wire/channel.h"
#include "wire/message_file.h"

#include <inttypes.h>
#include <libgen.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <xxhash.h>

#define MOST_BYTES (64 * MIB)
#define MOST_FILES 4096

static uint64_t circumstances;

static void note_circumstances(void)
{
    circumstances = circumstances_hash();
}

uint64_t answers_circumstances(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, note_circumstances);
    return circumstances;
}

static char *path_of(const ProtobufCMessageDescriptor *type, const char *subject)
{
    XXH128_hash_t hash = XXH3_128bits(subject, strlen(subject));
    AUTO_FREE char *name = text_format("answers-%d/%s-%016" PRIx64 "%016" PRIx64, WIRE_VERSION,
                                       type->short_name, hash.high64, hash.low64);
    return name ? file_user_path(USER_CACHE, name) : NULL;
}

void *answers_recall(const ProtobufCMessageDescriptor *type, const char *subject)
{
    struct arena arena = {0};
    AUTO_FREE char *path = path_of(type, subject);
    const ProtobufCMessage *found = path ? message_file_read(path, type, &arena) : NULL;
    void *copy = found ? channel_copy_message(found) : NULL;
    arena_clear(&arena);
    return copy;
}

void answers_keep(const ProtobufCMessage *message, const char *subject)
{
    static atomic_flag is_trimmed = ATOMIC_FLAG_INIT;
    AUTO_FREE char *path = path_of(message->descriptor, subject);
    if (!path)
        return;
    message_file_write(path, message);
    if (!atomic_flag_test_and_set(&is_trimmed))
        folder_trim(dirname(path), MOST_BYTES, MOST_FILES);
}
